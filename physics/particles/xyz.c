#include "physics/particles/xyz.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/common.h"
#include "support/numbers.h"

#define BLANKS " \t\v\f"
#define REFUSE_LINE(parser, format, ...)                                                           \
    FAIL((parser)->error, STATUS_BAD_INPUT, "%s:%d: " format, (parser)->name, (parser)->line,      \
         ##__VA_ARGS__)

enum { LONGEST_QUOTE = 40, ABSENT = -1 };

struct word_span {
    const char *start;
    int length;
};

/* The first column of each. */
struct xyz_columns {
    int count, species, position, velocity, momentum, mass;
};

struct xyz_parser {
    const char *name, *at; /* the start of a line */
    int line;
    struct xyz_columns columns;
    struct xyz_frame *frame;
    orch_error *error;
};

static void next_line(struct xyz_parser *parser)
{
    parser->at += strcspn(parser->at, "\n");
    parser->at += *parser->at == '\n';
    parser->line++;
}

/* Of length 0 at the end of the line. */
static struct word_span next_word(const char **at, const char *separators, const char *ends)
{
    const char *start = *at + strspn(*at, separators);
    *at = start + strcspn(start, ends);
    return (struct word_span){start, (int)(*at - start)};
}

static struct word_span next_column(const char **at)
{
    return next_word(at, BLANKS, BLANKS "\n");
}

static bool is_word(struct word_span word, const char *name)
{
    return (size_t)word.length == strlen(name) && strncasecmp(word.start, name, strlen(name)) == 0;
}

static int quoted_length(struct word_span word)
{
    int length = MIN(word.length, LONGEST_QUOTE);
    while (length > 0 && length < word.length && (word.start[length] & 0xC0) == 0x80)
        length--; /* not within a character */
    return length;
}

static status read_real(struct xyz_parser *parser, struct word_span word, double *value)
{
    char *end = NULL;
    *value = word.length > 0 ? parse_real(word.start, &end) : NAN;
    if (end == word.start + word.length && isfinite(*value))
        return STATUS_OK;
    return REFUSE_LINE(
        parser, "\"%.*s\" is not a finite number%s", quoted_length(word), word.start,
        end && *end == ',' ? ". Write decimals with a point, and part columns by spaces" : "");
}

static status read_count(struct xyz_parser *parser, int *count)
{
    const char *at = parser->at;
    const struct word_span word = next_column(&at);
    if (is_word(word, "ITEM:"))
        return REFUSE_LINE(parser, "this is LAMMPS's own dump format. Use `dump extxyz`, or have "
                                   "OVITO or ASE convert it");
    if (word.length == 0 || strspn(word.start, "0123456789") < (size_t)word.length ||
        next_column(&at).length > 0)
        return REFUSE_LINE(parser, "expected the number of particles, alone on its line%s",
                           parser->frame->frames > 0
                               ? ", or the end. Has the frame before more particles than it says?"
                               : ". Is this an XYZ file?");
    const double number = parse_real(word.start, NULL);
    if (number < 2 || number > MOST_PARTICLES)
        return REFUSE_LINE(parser, "a frame must have from 2 to %d particles, not %.0f",
                           MOST_PARTICLES, number);
    *count = (int)number;
    return STATUS_OK;
}

/* Leaves the parser at the last frame's count. */
static status find_last_frame(struct xyz_parser *parser)
{
    struct xyz_parser last = *parser;
    do {
        last = *parser;
        TRY(read_count(parser, &parser->frame->count));
        next_line(parser);
        for (int found = -1; found < parser->frame->count; found++, next_line(parser))
            if (!*parser->at)
                return REFUSE_LINE(&last,
                                   "the frame should have %d particles, but the file ends after %d",
                                   parser->frame->count, MAX(found, 0));
        parser->frame->frames++;
        while (*parser->at && strchr("\n", parser->at[strspn(parser->at, BLANKS)]))
            next_line(parser);
    } while (*parser->at);
    *parser = last;
    return STATUS_OK;
}

/* A word, or all up to the quote or bracket that closes the one at its start. */
static struct word_span next_value(const char **at, const char *ends)
{
    const char *start = *at + strspn(*at, BLANKS), *end = start + 1;
    if (!*start || !strchr("\"'{[", *start))
        return next_word(at, BLANKS, ends);
    const char closer = (char)(*start == '{' ? '}' : *start == '[' ? ']' : *start);
    for (int depth = 1; *end && *end != '\n'; end++) {
        if (*end == '\\' && end[1] == closer)
            end++;
        else if (*end == closer && --depth == 0)
            break;
        else
            depth += *end == *start && closer != *start;
    }
    *at = end + (*end == closer);
    return (struct word_span){start + 1, (int)(end - start - 1)};
}

/* Returns how many entries a value has, of which it keeps `most`. */
static int split_list(struct word_span value, const char *separators, struct word_span *entries,
                      int most)
{
    int count = 0;
    for (int at = 0, length = 0; at < value.length; at += length + 1) {
        for (length = 0;
             at + length < value.length && !strchr(separators, value.start[at + length]);)
            length++;
        if (length > 0 && count++ < most)
            entries[count - 1] = (struct word_span){value.start + at, length};
    }
    return count;
}

static status read_lattice(struct xyz_parser *parser, struct word_span value)
{
    struct word_span entries[9];
    const int count = split_list(value, BLANKS ",[]", entries, 9);
    if (count != 9)
        return REFUSE_LINE(
            parser, "Lattice must be the 9 numbers of three edges, in quotes, and has %d", count);
    for (int index = 0; index < 9; index++)
        TRY(read_real(parser, entries[index], &parser->frame->box.edges[index / 3][index % 3]));
    parser->frame->has_box = true;
    return box_complete(&parser->frame->box)
               ? STATUS_OK
               : REFUSE_LINE(
                     parser,
                     "Lattice spans no volume, or has a width under 1e-6 or an edge over 1e9");
}

/* ASE says so of any set of atoms that has no cell. */
static status check_periodic(struct xyz_parser *parser, struct word_span value)
{
    struct word_span entries[3];
    const int count = split_list(value, BLANKS ",[]", entries, 3);
    for (int index = 0; index < MIN(count, 3) && parser->frame->has_box; index++)
        if (!strchr("Tt1", *entries[index].start))
            return REFUSE_LINE(parser,
                               "pbc says that the box is not periodic along every edge, but "
                               "it always is here. If that is meant, write pbc=\"T T T\"");
    return STATUS_OK;
}

static void note_column(struct xyz_columns *columns, struct word_span name, int width)
{
    static const char *const velocities[] = {"vel", "velo", "velocity", "velocities"};
    for (int index = 0; index < COUNT_OF(velocities); index++)
        if (width == 3 && is_word(name, velocities[index]))
            columns->velocity = columns->count;
    if (width == 3 && (is_word(name, "pos") || is_word(name, "positions")))
        columns->position = columns->count;
    if (width == 3 && is_word(name, "momenta"))
        columns->momentum = columns->count;
    if (width == 1 && (is_word(name, "mass") || is_word(name, "masses")))
        columns->mass = columns->count;
    if (width == 1 &&
        (is_word(name, "species") || (is_word(name, "type") && columns->species == ABSENT)))
        columns->species = columns->count;
    columns->count += width;
}

static status read_properties(struct xyz_parser *parser, struct word_span value)
{
    struct word_span entries[3 * XYZ_MOST_COLUMNS];
    struct xyz_columns *columns = &parser->columns;
    const int count = split_list(value, ":", entries, COUNT_OF(entries));
    *columns = (struct xyz_columns){0, ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    for (int index = 0; index < count; index += 3) {
        const struct word_span *entry = &entries[index];
        const bool whole = index + 2 < MIN(count, COUNT_OF(entries)) && entry[2].length < 4 &&
                           strspn(entry[2].start, "0123456789") == (size_t)entry[2].length;
        const int width = whole ? (int)strtol(entry[2].start, NULL, 10) : 0;
        if (width < 1 || columns->count + width > XYZ_MOST_COLUMNS)
            return REFUSE_LINE(parser,
                               "Properties must be name:type:width for each property, as in "
                               "species:S:1:pos:R:3, with at most %d columns",
                               XYZ_MOST_COLUMNS);
        note_column(columns, entry[0], width);
    }
    return columns->position != ABSENT ? STATUS_OK
                                       : REFUSE_LINE(parser, "Properties has no pos:R:3");
}

/* Pairs of key=value, among any other words. Without Properties, columns past the fourth are free.
 */
static status read_comment(struct xyz_parser *parser)
{
    struct word_span periodic = {0};
    parser->columns = (struct xyz_columns){ABSENT, 0, 1, ABSENT, ABSENT, ABSENT};
    for (const char *at = parser->at; *at && *at != '\n';) {
        const struct word_span key = next_value(&at, BLANKS "=\n");
        at += strspn(at, BLANKS);
        if (*at != '=')
            continue;
        at++;
        const struct word_span value = next_value(&at, BLANKS "\n");
        if (is_word(key, "Lattice"))
            TRY(read_lattice(parser, value));
        else if (is_word(key, "Properties"))
            TRY(read_properties(parser, value));
        else if (is_word(key, "pbc"))
            periodic = value;
    }
    return check_periodic(parser, periodic);
}

static status read_vector(struct xyz_parser *parser, const struct word_span *words,
                          double vector[3])
{
    for (int axis = 0; axis < 3; axis++)
        TRY(read_real(parser, words[axis], &vector[axis]));
    return STATUS_OK;
}

static status read_motion(struct xyz_parser *parser, const struct word_span *words, int particle)
{
    const struct xyz_columns *columns = &parser->columns;
    struct xyz_frame *frame = parser->frame;
    double mass = 1;
    if (columns->mass != ABSENT)
        TRY(read_real(parser, words[columns->mass], &mass));
    if (mass <= 0)
        return REFUSE_LINE(parser, "the mass must be above 0");
    frame->other_masses |= mass != 1;
    if (columns->velocity != ABSENT)
        return read_vector(parser, words + columns->velocity, frame->velocities[particle]);
    if (columns->momentum == ABSENT)
        return STATUS_OK;
    TRY(read_vector(parser, words + columns->momentum, frame->velocities[particle]));
    for (int axis = 0; axis < 3; axis++)
        frame->velocities[particle][axis] /= mass;
    frame->momenta_without_masses = columns->mass == ABSENT;
    return STATUS_OK;
}

static status read_particle(struct xyz_parser *parser, int particle, struct word_span *species)
{
    const struct xyz_columns *columns = &parser->columns;
    struct word_span words[XYZ_MOST_COLUMNS];
    const struct word_span line = {parser->at, (int)strcspn(parser->at, "\n")};
    const int count = split_list(line, BLANKS, words, XYZ_MOST_COLUMNS);
    if (columns->count == ABSENT ? count < 4 : count != columns->count)
        return REFUSE_LINE(parser, "there are %d columns, and %s %d", count,
                           columns->count == ABSENT ? "a species and a position take"
                                                    : "Properties has",
                           columns->count == ABSENT ? 4 : columns->count);
    if (columns->species != ABSENT) {
        const struct word_span own = words[columns->species];
        *species = particle == 0 ? own : *species;
        parser->frame->mixed_species |= own.length != species->length ||
                                        memcmp(own.start, species->start, (size_t)own.length) != 0;
    }
    TRY(read_vector(parser, words + columns->position, parser->frame->positions[particle]));
    return read_motion(parser, words, particle);
}

/* ASE reads only the symbols of elements, and X. */
static void keep_species(struct xyz_frame *frame, struct word_span species)
{
    const bool symbol = species.length >= 1 && species.length <= 2 && !frame->mixed_species &&
                        isupper((unsigned char)*species.start) &&
                        (species.length == 1 || islower((unsigned char)species.start[1]));
    snprintf(frame->species, sizeof frame->species, "%.*s", symbol ? species.length : 1,
             symbol ? species.start : "X");
}

status xyz_parse(const char *name, const char *text, struct xyz_frame *frame, orch_error *error)
{
    struct xyz_parser parser = {name, text, 1, .frame = frame, .error = error};
    *frame = (struct xyz_frame){0};
    TRY(find_last_frame(&parser));
    next_line(&parser);
    TRY(read_comment(&parser));
    const bool moves = parser.columns.velocity != ABSENT || parser.columns.momentum != ABSENT;
    frame->positions = calloc((size_t)frame->count, sizeof *frame->positions);
    frame->velocities = moves ? calloc((size_t)frame->count, sizeof *frame->velocities) : NULL;
    if (!frame->positions || (moves && !frame->velocities))
        return OUT_OF_MEMORY(error);
    frame->first_line = parser.line + 1;
    struct word_span species = {0};
    for (int particle = 0; particle < frame->count; particle++) {
        next_line(&parser);
        TRY(read_particle(&parser, particle, &species));
    }
    keep_species(frame, species);
    return STATUS_OK;
}

void xyz_free(struct xyz_frame *frame)
{
    free(frame->positions);
    free(frame->velocities);
    *frame = (struct xyz_frame){0};
}

/* ASE takes velocities only as momenta, with the masses beside them. */
void xyz_print(FILE *file, const struct xyz_frame *frame, int64_t step, double time)
{
    const locale_t previous = c_locale_enter();
    fprintf(file, "%d\nProgram=orchestrate Lattice=\"", frame->count);
    for (int index = 0; index < 9; index++)
        fprintf(file, "%s%s", index ? " " : "",
                format_exact(frame->box.edges[index / 3][index % 3]).text);
    fprintf(file,
            "\" Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3 pbc=\"T T T\" Step=%lld "
            "Time=%.15g\n",
            (long long)step, time);
    for (int particle = 0; particle < frame->count; particle++) {
        const double *position = frame->positions[particle],
                     *velocity = frame->velocities[particle];
        fprintf(file, "%s %.17g %.17g %.17g 1.0 %.17g %.17g %.17g\n", frame->species, position[0],
                position[1], position[2], velocity[0], velocity[1], velocity[2]);
    }
    c_locale_leave(previous);
}
