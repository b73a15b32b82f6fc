#include "support/separation.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A stretch of a formula's text, which muParser has found well formed. */
struct phrase {
    const char *start, *end;
};

enum { LONGEST_TEXT = FORMULA_MAX_LENGTH };

void separation_free(struct separation *separation)
{
    for (int index = 0; index < separation->count; index++) {
        free(separation->products[index].space);
        free(separation->products[index].time);
    }
    separation->count = 0;
}

static int length_of(struct phrase phrase)
{
    return (int)(phrase.end - phrase.start);
}

static bool names_any(struct phrase phrase, const char *variables)
{
    for (const char *at = phrase.start; at < phrase.end; at++)
        if (strchr(variables, *at) && (at == phrase.start || !isalnum((unsigned char)at[-1])) &&
            (at + 1 == phrase.end || !isalnum((unsigned char)at[1])))
            return true;
    return false;
}

/* A sign that follows a value, and is no part of an exponent such as 1e-3. */
static bool is_binary(struct phrase phrase, const char *sign)
{
    const char *before = sign - 1;
    if (sign - phrase.start >= 2 && *before == 'e')
        return false;
    while (before >= phrase.start && *before == ' ')
        before--;
    return before >= phrase.start && (isalnum((unsigned char)*before) || strchr(").", *before));
}

/* Of those signs outside all brackets, the first or the last; or NULL. */
static const char *find_sign(struct phrase phrase, const char *signs, bool first)
{
    const char *found = NULL;
    int depth = 0;
    for (const char *at = phrase.start; at < phrase.end && !(first && found); at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && strchr(signs, *at) && (!strchr("+-", *at) || is_binary(phrase, at)))
            found = at;
    }
    return found;
}

static struct phrase trimmed(struct phrase phrase)
{
    while (phrase.start < phrase.end && *phrase.start == ' ')
        phrase.start++;
    while (phrase.start < phrase.end && phrase.end[-1] == ' ')
        phrase.end--;
    return phrase;
}

/* NULL if memory runs out. */
static char *joined(const char *left, char sign, const char *right)
{
    char *text = NULL;
    if (sign != '+' && strcmp(right, "1") == 0)
        return strdup(left);
    if (sign == '*' && strcmp(left, "1") == 0)
        return strdup(right);
    return asprintf(&text, "(%s)%c(%s)", left, sign, right) < 0 ? NULL : text;
}

/* Takes over both texts. */
static status add_product(struct separation *sum, char *space, char *time, orch_error *error)
{
    int index = 0;
    while (time && index < sum->count && strcmp(sum->products[index].time, time) != 0)
        index++;
    if (space && time && index < sum->count) {
        char *both = joined(sum->products[index].space, '+', space);
        free(space);
        free(time);
        if (!both)
            return OUT_OF_MEMORY(error);
        free(sum->products[index].space);
        sum->products[index].space = both;
        return STATUS_OK;
    }
    const bool whole = space && time;
    if (whole && index < MOST_PRODUCTS && strlen(space) + strlen(time) < LONGEST_TEXT) {
        sum->products[sum->count].space = space;
        sum->products[sum->count++].time = time;
        return STATUS_OK;
    }
    free(space);
    free(time);
    return whole ? FAIL(error, STATUS_BAD_INPUT,
                        "it multiplies out to too many terms. Gather those that have the same "
                        "shape in space, as in y*(1 + sin(t) + sin(2*t))")
                 : OUT_OF_MEMORY(error);
}

static status refuse(struct phrase phrase, orch_error *error)
{
    return FAIL(
        error, STATUS_BAD_INPUT,
        "`%.*s` ties t to x, y or z. Write a sum of products of one part in t and one "
        "without it, such as 4*y*(1-y)*sin(t); sin, cos and exp may also take a sum of both",
        length_of(phrase) < 80 ? length_of(phrase) : 80, phrase.start);
}

// NOLINTBEGIN(misc-no-recursion): as deep as a formula is long
static status separate(struct phrase phrase, struct separation *sum, orch_error *error);

/* Adds the formula that a printf format and its arguments make. */
#define SEPARATE_TEXT(sum, error, ...)                                                             \
    do {                                                                                           \
        char *text_ = NULL;                                                                        \
        if (asprintf(&text_, __VA_ARGS__) < 0)                                                     \
            return OUT_OF_MEMORY(error);                                                           \
        const status result_ = separate((struct phrase){text_, strchr(text_, 0)}, sum, error);     \
        free(text_);                                                                               \
        return result_;                                                                            \
    } while (0)

static status multiply(struct phrase left, char sign, struct phrase right, struct separation *sum,
                       orch_error *error)
{
    struct separation a = {0}, b = {0};
    status result = separate(left, &a, error);
    if (result == STATUS_OK)
        result = separate(right, &b, error);
    if (result == STATUS_OK && sign == '/' && b.count > 1)
        result = refuse(right, error);
    for (int i = 0; i < a.count; i++)
        for (int j = 0; j < b.count && result == STATUS_OK; j++)
            result = add_product(sum, joined(a.products[i].space, sign, b.products[j].space),
                                 joined(a.products[i].time, sign, b.products[j].time), error);
    separation_free(&a);
    separation_free(&b);
    return result;
}

static status expand(const char *function, const char *space, const char *time,
                     struct separation *sum, orch_error *error)
{
    if (strncmp(function, "exp", 3) == 0)
        SEPARATE_TEXT(sum, error, "exp(%s)*exp(%s)", space, time);
    if (strncmp(function, "sin", 3) == 0)
        SEPARATE_TEXT(sum, error, "sin(%s)*cos(%s)+cos(%s)*sin(%s)", space, time, space, time);
    SEPARATE_TEXT(sum, error, "cos(%s)*cos(%s)-sin(%s)*sin(%s)", space, time, space, time);
}

/* The argument must be a part in space plus a part in time. */
static status separate_call(struct phrase call, struct separation *sum, orch_error *error)
{
    struct separation argument = {0};
    char *parts[2] = {strdup("0"), strdup("0")};
    status result = separate((struct phrase){call.start + 3, call.end}, &argument, error);
    for (int index = 0; index < argument.count && result == STATUS_OK; index++) {
        const char *space = argument.products[index].space, *time = argument.products[index].time;
        const bool in_time = strcmp(time, "1") != 0;
        char *product = joined(space, '*', time), *earlier = parts[in_time];
        parts[in_time] = product && earlier ? joined(earlier, '+', product) : NULL;
        free(product);
        free(earlier);
        if (in_time && names_any((struct phrase){space, strchr(space, 0)}, "xyz"))
            result = refuse(call, error);
    }
    if (result == STATUS_OK)
        result = parts[0] && parts[1] ? expand(call.start, parts[0], parts[1], sum, error)
                                      : OUT_OF_MEMORY(error);
    free(parts[0]);
    free(parts[1]);
    separation_free(&argument);
    return result;
}

/* a ? b : c, where both branches are finite. */
static status separate_choice(struct phrase phrase, const char *question, struct separation *sum,
                              orch_error *error)
{
    const char *colon = question;
    for (int open = 1; open > 0; open += *colon == '?' ? 1 : -1)
        if (!(colon = find_sign((struct phrase){colon + 1, phrase.end}, "?:", true)))
            return refuse(phrase, error);
    const struct phrase test = {phrase.start, question}, yes = {question + 1, colon},
                        no = {colon + 1, phrase.end};
    if (names_any(test, "t") && names_any(test, "xyz"))
        return refuse(test, error);
    SEPARATE_TEXT(sum, error, "(%.*s?1:0)*(%.*s)+(%.*s?0:1)*(%.*s)", length_of(test), test.start,
                  length_of(yes), yes.start, length_of(test), test.start, length_of(no), no.start);
}

static status separate(struct phrase phrase, struct separation *sum, orch_error *error)
{
    phrase = trimmed(phrase);
    const size_t length = (size_t)length_of(phrase);
    if (!names_any(phrase, "t"))
        return add_product(sum, strndup(phrase.start, length), strdup("1"), error);
    if (!names_any(phrase, "xyz"))
        return add_product(sum, strdup("1"), strndup(phrase.start, length), error);

    const char *sign = find_sign(phrase, "?", true);
    if (sign)
        return separate_choice(phrase, sign, sum, error);
    if (find_sign(phrase, "<>=!&|", true))
        return refuse(phrase, error);
    if ((sign = find_sign(phrase, "+-", false))) {
        TRY(separate((struct phrase){phrase.start, sign}, sum, error));
        return separate((struct phrase){sign, phrase.end}, sum, error);
    }
    if (*phrase.start == '+')
        return separate((struct phrase){phrase.start + 1, phrase.end}, sum, error);
    if (*phrase.start == '-') {
        static const char minus[] = "-1";
        return multiply((struct phrase){minus, minus + 2}, '*',
                        (struct phrase){phrase.start + 1, phrase.end}, sum, error);
    }
    if ((sign = find_sign(phrase, "*/", false)))
        return multiply((struct phrase){phrase.start, sign}, *sign,
                        (struct phrase){sign + 1, phrase.end}, sum, error);
    if (find_sign(phrase, "^", true))
        return refuse(phrase, error);
    if (*phrase.start == '(')
        return separate((struct phrase){phrase.start + 1, phrase.end - 1}, sum, error);
    if (strncmp(phrase.start, "sin(", 4) == 0 || strncmp(phrase.start, "cos(", 4) == 0 ||
        strncmp(phrase.start, "exp(", 4) == 0)
        return separate_call(phrase, sum, error);
    return refuse(phrase, error);
}
// NOLINTEND(misc-no-recursion)

status formula_separate(const struct formula *formula, struct separation *separation,
                        orch_error *error)
{
    const char *text = formula_text(formula);
    separation->count = 0;
    return separate((struct phrase){text, strchr(text, 0)}, separation, error);
}
