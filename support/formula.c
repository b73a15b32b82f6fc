#include "support/formula.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <muParserDLL.h>

#include "support/common.h"
#include "support/encoding.h"
#include "support/numbers.h"
#include "support/spelling.h"
#include "support/text.h"

enum { MAX_EVALUATORS = 256, MAX_NESTING = 100, TIME = 3, VARIABLES };

/* muParser keeps its stack and its variables in the parser, so each thread needs its own. */
struct evaluator {
    pthread_mutex_t lock;
    muParserHandle_t parser; /* made when first needed */
    double point[VARIABLES];
    char apart[64]; /* so that no two share a cache line */
};

struct formula {
    char *text; /* in muParser's spelling */
    bool uses[VARIABLES], may_use_time;
    formula_function *function; /* in place of the text */
    void *context;
    struct evaluator evaluators[MAX_EVALUATORS];
};

static const char *const coordinates[] = {"x", "y", "z", "t", NULL};

/* Those of muParser's functions that every version has, and that take one argument or several. */
#define FUNCTIONS                                                                                  \
    "abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp", "ln", "log",   \
        "log10", "log2", "rint", "sign", "sin", "sinh", "sqrt", "tan", "tanh"
#define FUNCTIONS_OF_SEVERAL "atan2", "max", "min"

/* muParser's first use fills tables that all parsers share. */
static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_letter(char character)
{
    return (character >= 'a' && character <= 'z') || character == '_';
}

static void respell(const char *typed, struct text *out)
{
    static const struct {
        const char *typed, *meant;
    } signs[] = {{"**", "^"},     {"\u03C0", "pi"}, {"\u00D7", "*"},  {"\u00B7", "*"},
                 {"\u22C5", "*"}, {"\u00B2", "^2"}, {"\u00B3", "^3"}, {"\n", " "}};
    while (*typed) {
        int sign = 0, length;
        while (sign < COUNT_OF(signs) &&
               strncmp(typed, signs[sign].typed, strlen(signs[sign].typed)) != 0)
            sign++;
        if (sign < COUNT_OF(signs)) {
            text_add(out, "%s", signs[sign].meant);
            typed += strlen(signs[sign].typed);
            continue;
        }
        const char character = lower_case(plain_character(typed, &length));
        typed += length;
        while (character == '(' && out->length > 0 && out->characters[out->length - 1] == ' ')
            out->length--; /* muParser refuses "sin (x)" */
        text_add(out, "%c", character);
    }
}

static status check_name(const char *name, struct formula *formula, orch_error *error)
{
    static const char *const names[] = {"x", "y", "z", "pi", FUNCTIONS, FUNCTIONS_OF_SEVERAL, NULL};
    const int axis = find_word(name, coordinates);
    if (axis >= 0)
        formula->uses[axis] = true;
    if (axis == TIME && !formula->may_use_time)
        return FAIL(error, STATUS_BAD_INPUT, "cannot depend on t here");
    if (axis >= 0 || find_word(name, names) >= 0)
        return STATUS_OK;
    const int nearest = nearest_word(name, names);
    if (nearest >= 0)
        return FAIL(error, STATUS_BAD_INPUT, "has the unknown name %s; did you mean %s?", name,
                    names[nearest]);
    return FAIL(error, STATUS_BAD_INPUT,
                "has the unknown name %s. A formula knows x, y, z, pi, and functions such as sin, "
                "exp and sqrt; it takes no units.",
                name);
}

/* muParser reads "0,5*x" as a list whose last value counts, and "x=3" as an assignment. */
static status check_sign(const char *start, const char *at, bool in_arguments, orch_error *error)
{
    const char before = (char)(at > start ? at[-1] : ' ');
    if (*at == ',' && !in_arguments)
        return FAIL(error, STATUS_BAD_INPUT,
                    "has a comma that parts no arguments. For a decimal comma, write a point: 0.5");
    if (*at == ',' && is_digit(before) && is_digit(at[1]))
        return FAIL(error, STATUS_BAD_INPUT,
                    "may have a decimal comma. Write 0.5, or put a space between arguments: 0, 5");
    if (*at == '=' && at[1] != '=' && !strchr("=<>!", before))
        return FAIL(error, STATUS_BAD_INPUT,
                    "has an assignment. Give only its right side, and compare with ==");
    if (!strchr(" +-*/^(),<>=!&|?:", *at))
        return FAIL(error, STATUS_BAD_INPUT, "has %.*s, which means nothing in a formula",
                    MAX(utf8_length(at), 1), at);
    return STATUS_OK;
}

static status check_words(struct formula *formula, orch_error *error)
{
    static const char *const of_several[] = {FUNCTIONS_OF_SEVERAL, NULL};
    bool in_arguments[MAX_NESTING + 1] = {false};
    char name[32] = "";
    int depth = 0;
    for (char *at = formula->text; *at;) {
        if (is_digit(*at) || *at == '.') {
            char *end;
            parse_real(at, &end);
            at = MAX(end, at + 1);
        } else if (is_letter(*at)) {
            size_t length = 0;
            for (; is_letter(*at) || is_digit(*at); at++)
                if (length + 1 < sizeof name)
                    name[length++] = *at;
            name[length] = '\0';
            TRY(check_name(name, formula, error));
        } else {
            TRY(check_sign(formula->text, at, in_arguments[depth], error));
            if (*at == '(' && depth == MAX_NESTING)
                return FAIL(error, STATUS_BAD_INPUT, "is nested deeper than the limit of %d",
                            MAX_NESTING);
            if (*at == '(')
                in_arguments[++depth] = find_word(name, of_several) >= 0;
            depth -= *at == ')' && depth > 0;
            name[0] = '\0';
            at++;
        }
    }
    return STATUS_OK;
}

static void prepare(struct evaluator *evaluator, const char *text)
{
    pthread_mutex_lock(&creation_lock);
    const locale_t previous = c_locale_enter();
    evaluator->parser = mupCreate(muBASETYPE_FLOAT);
    mupDefineConst(evaluator->parser, "pi", M_PI); /* its own _pi has 13 digits */
    for (int axis = 0; axis < VARIABLES; axis++)
        mupDefineVar(evaluator->parser, coordinates[axis], &evaluator->point[axis]);
    mupSetExpr(evaluator->parser, text);
    mupEval(evaluator->parser); /* compiles it */
    c_locale_leave(previous);
    pthread_mutex_unlock(&creation_lock);
}

/* muParser's own messages pass through one buffer for all threads. */
static status explain(muParserHandle_t parser, const char *text, orch_error *error)
{
    enum { UNEXPECTED_END = 2, OPEN_BRACKET = 11, TOO_MANY_ARGUMENTS = 14, TOO_FEW_ARGUMENTS = 15 };
    switch (mupGetErrorCode(parser)) {
    case UNEXPECTED_END:
        return FAIL(error, STATUS_BAD_INPUT, "ends too soon");
    case OPEN_BRACKET:
        return FAIL(error, STATUS_BAD_INPUT, "has a ( that is never closed");
    case TOO_MANY_ARGUMENTS:
    case TOO_FEW_ARGUMENTS:
        return FAIL(error, STATUS_BAD_INPUT, "gives a function the wrong number of arguments");
    default: {
        const int place = mupGetErrorPos(parser);
        return FAIL(error, STATUS_BAD_INPUT,
                    "cannot be read near `%.20s`. Write each product with *, and each argument in "
                    "brackets, as in 2*pi*sin(x).",
                    text + (place > 0 && (size_t)place <= strlen(text) ? place - 1 : 0));
    }
    }
}

static status compile(struct formula *formula, const char *typed, orch_error *error)
{
    if (strlen(typed) > FORMULA_MAX_LENGTH)
        return FAIL(error, STATUS_BAD_INPUT, "is longer than the limit of %d characters",
                    FORMULA_MAX_LENGTH);
    struct text respelled = {0};
    respell(typed, &respelled);
    formula->text = respelled.characters;
    if (respelled.truncated)
        return OUT_OF_MEMORY(error);
    if (!formula->text || !formula->text[strspn(formula->text, " ")])
        return FAIL(error, STATUS_BAD_INPUT, "is empty. Write 0 for none.");
    TRY(check_words(formula, error));
    prepare(&formula->evaluators[0], formula->text);
    muParserHandle_t parser = formula->evaluators[0].parser;
    return mupError(parser) ? explain(parser, formula->text, error) : STATUS_OK;
}

static void name_formula(const char *text, orch_error *error)
{
    error_prefix(error, "the formula \"%.80s%s\" ", text, strlen(text) > 80 ? "..." : "");
}

static struct formula *allocate(void)
{
    struct formula *formula = calloc(1, sizeof *formula);
    for (int i = 0; formula && i < MAX_EVALUATORS; i++)
        pthread_mutex_init(&formula->evaluators[i].lock, NULL);
    return formula;
}

static status create(const char *text, bool may_use_time, struct formula **formula,
                     orch_error *error)
{
    if (!(*formula = allocate()))
        return OUT_OF_MEMORY(error);
    (*formula)->may_use_time = may_use_time;
    const status result = compile(*formula, text, error);
    if (result == STATUS_BAD_INPUT)
        name_formula(text, error);
    if (result != STATUS_OK) {
        formula_free(*formula);
        *formula = NULL;
    }
    return result;
}

status formula_create(const char *text, struct formula **formula, orch_error *error)
{
    return create(text, false, formula, error);
}

status formula_create_in_time(const char *text, struct formula **formula, orch_error *error)
{
    return create(text, true, formula, error);
}

struct formula *formula_of_function(formula_function *function, void *context)
{
    struct formula *formula = allocate();
    if (!formula) {
        free(context);
        return NULL;
    }
    formula->function = function;
    formula->context = context;
    formula->uses[0] = formula->uses[1] = formula->uses[2] = true;
    return formula;
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    for (int i = 0; i < MAX_EVALUATORS; i++) {
        if (formula->evaluators[i].parser)
            mupRelease(formula->evaluators[i].parser);
        pthread_mutex_destroy(&formula->evaluators[i].lock);
    }
    free(formula->context);
    free(formula->text);
    free(formula);
}

const char *formula_text(const struct formula *formula)
{
    return formula->text;
}

bool formula_uses(const struct formula *formula, int axis)
{
    return formula->uses[axis];
}

bool formula_uses_time(const struct formula *formula)
{
    return formula->uses[TIME];
}

bool formula_is_constant(const struct formula *formula)
{
    return !formula->uses[0] && !formula->uses[1] && !formula->uses[2];
}

/* A thread starts from the one that it had last, which is most likely free and in its cache. */
static struct evaluator *lock_evaluator(struct formula *formula)
{
    static _Thread_local int own;
    for (int tried = 0; tried < MAX_EVALUATORS; tried++, own = (own + 1) % MAX_EVALUATORS)
        if (pthread_mutex_trylock(&formula->evaluators[own].lock) == 0)
            return &formula->evaluators[own];
    pthread_mutex_lock(&formula->evaluators[own].lock);
    return &formula->evaluators[own];
}

void formula_evaluate_row(struct formula *formula, double y, double z, int count, double *values)
{
    if (formula->function) {
        for (int i = 0; i < count; i++)
            values[i] = formula->function(formula->context, (double[]){values[i], y, z});
        return;
    }
    struct evaluator *evaluator = lock_evaluator(formula);
    if (!evaluator->parser)
        prepare(evaluator, formula->text);
    evaluator->point[1] = y;
    evaluator->point[2] = z;
    for (int i = 0; i < count; i++) {
        evaluator->point[0] = values[i];
        values[i] = i == 0 || formula->uses[0] ? mupEval(evaluator->parser) : values[0];
    }
    pthread_mutex_unlock(&evaluator->lock);
}

double formula_at_time(struct formula *formula, double time)
{
    struct evaluator *evaluator = lock_evaluator(formula);
    if (!evaluator->parser)
        prepare(evaluator, formula->text);
    evaluator->point[TIME] = time;
    const double value = mupEval(evaluator->parser);
    pthread_mutex_unlock(&evaluator->lock);
    return value;
}

static status evaluate_constant(struct formula *formula, double *value, orch_error *error)
{
    if (!formula_is_constant(formula))
        return FAIL(error, STATUS_BAD_INPUT, "cannot depend on x, y or z here");
    *value = 0;
    formula_evaluate_row(formula, 0, 0, 1, value);
    return isfinite(*value) ? STATUS_OK : FAIL(error, STATUS_BAD_INPUT, "is not finite");
}

status formula_calculate(const char *text, double *value, orch_error *error)
{
    struct formula *formula;
    TRY(formula_create(text, &formula, error));
    const status result = evaluate_constant(formula, value, error);
    if (result != STATUS_OK)
        name_formula(text, error);
    formula_free(formula);
    return result;
}
