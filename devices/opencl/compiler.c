#include "devices/opencl/compiler.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "devices/helper/helper.h"
#include "devices/helper/protocol.h"
#include "devices/opencl/state.h"
#include "support/files.h"
#include "support/text.h"

enum { MOST_BYTES = 1 << 28, DEADLINES_TO_COMPILE = 10 };

/* A binary, as it is sent and cached: a driver may crash on a damaged one. */
struct binary {
    uint64_t size, hash;
    unsigned char bytes[];
};

struct compiler_answer {
    status outcome;
    orch_error error;
    size_t size; /* of the struct binary that follows */
};

static const char with_doubles[] = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                   "#define WIDE(number) number\n";

/* Without FP64 a compiler refuses the word `double`, and rounds its numbers to float. But f32 and
 * df64 need doubles only for constants, which it folds, and Clang does know the type. The probes
 * check that such a constant comes out right. */
static const char without_doubles[] = "typedef __typeof__(__builtin_huge_val()) folded_double;\n"
                                      "#define double folded_double\n"
                                      "#define WIDE(number) ((double)number##L)\n";

static char *source_of(const struct opencl_card *card, const char *text, const char *entry)
{
    char chosen[256];
    snprintf(chosen, sizeof chosen, "UNCHOSEN void %s(", entry);
    const char *at = strstr(text, chosen);
    char *source = NULL;
    if (asprintf(&source, "/* %s; %s; %s */\n#define UNCHOSEN static inline\n%s%.*s__kernel%s",
                 card->description.name, card->description.driver, card->language,
                 card->has_doubles ? with_doubles : without_doubles, (int)(at - text), text,
                 at + strlen("UNCHOSEN")) < 0)
        return NULL;
    return source;
}

/* The first error of the compiler's log. */
static status explain_refusal(cl_program program, cl_device_id handle, cl_int result,
                              orch_error *error)
{
    size_t size = 0;
    opencl.clGetProgramBuildInfo(program, handle, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (!log)
        return OUT_OF_MEMORY(error);
    opencl.clGetProgramBuildInfo(program, handle, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *first = strstr(log, "error") ? strstr(log, "error") : log;
    error_set(error, "its compiler refused it (OpenCL error %d): %.*s", result,
              (int)strcspn(first, "\n"), first);
    free(log);
    return STATUS_SYSTEM_FAILED;
}

/* Some drivers round correctly without saying so, and some refuse the option: the probes judge. */
static cl_int build(cl_program program, const struct opencl_card *card)
{
    char options[128];
    snprintf(options, sizeof options, "%s -w -cl-fp32-correctly-rounded-divide-sqrt",
             card->language);
    if (opencl.clBuildProgram(program, 1, &card->handle, options, NULL, NULL) == CL_SUCCESS)
        return CL_SUCCESS;
    *strrchr(options, ' ') = '\0';
    return opencl.clBuildProgram(program, 1, &card->handle, options, NULL, NULL);
}

static status compile(int number, const char *source, struct binary **binary, orch_error *error)
{
    struct opencl_card card;
    cl_context context = NULL;
    TRY(opencl_start(number, &card, &context, error));
    cl_int result = CL_SUCCESS;
    cl_program program = opencl.clCreateProgramWithSource(context, 1, &source, NULL, &result);
    if (result == CL_SUCCESS)
        result = build(program, &card);
    size_t size = 0;
    if (result == CL_SUCCESS)
        result =
            opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    if (result != CL_SUCCESS)
        return explain_refusal(program, card.handle, result, error);
    if (!(*binary = calloc(1, sizeof **binary + size)))
        return OUT_OF_MEMORY(error);
    unsigned char *bytes = (*binary)->bytes;
    result = opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
    **binary = (struct binary){size, XXH3_64bits(bytes, size)};
    return result == CL_SUCCESS ? STATUS_OK : explain_refusal(program, card.handle, result, error);
}

bool opencl_compile_errand(const char *number, const char *descriptor)
{
    struct compiler_answer answer = {0};
    struct binary *binary = NULL;
    char *source = NULL;
    size_t length = 0;
    answer.outcome = file_read(path_in("/proc/self/fd", descriptor).text, MOST_BYTES, &source,
                               &length, &answer.error);
    if (answer.outcome == STATUS_OK)
        answer.outcome = compile((int)strtol(number, NULL, 10), source, &binary, &answer.error);
    answer.size = answer.outcome == STATUS_OK ? sizeof *binary + binary->size : 0;
    const bool sent =
        write(ANSWER_DESCRIPTOR, &answer, sizeof answer) == (ssize_t)sizeof answer &&
        (!answer.size || write(ANSWER_DESCRIPTOR, binary, answer.size) == (ssize_t)answer.size);
    free(binary);
    free(source);
    return sent;
}

static status receive(struct helper *helper, struct binary **binary, orch_error *error)
{
    struct compiler_answer answer;
    TRY(helper_receive(helper, &answer, sizeof answer, error));
    if (answer.outcome != STATUS_OK) {
        *error = answer.error;
        return STATUS_SYSTEM_FAILED;
    }
    if (!(*binary = malloc(answer.size)))
        return OUT_OF_MEMORY(error);
    return helper_receive(helper, *binary, answer.size, error);
}

static status compile_apart(struct device *device, const char *source, struct binary **binary,
                            orch_error *error)
{
    struct helper helper;
    TRY(helper_prepare(&helper, NULL, DEADLINES_TO_COMPILE * device->deadline, error));
    const int file = memfd_create("kernel", MFD_CLOEXEC);
    const int inherited = file < 0 ? -1 : fcntl(file, F_DUPFD, ANSWER_DESCRIPTOR + 1);
    char number[16], descriptor[16];
    snprintf(number, sizeof number, "%d", opencl_of(device)->number);
    snprintf(descriptor, sizeof descriptor, "%d", inherited);
    status result = STATUS_OK;
    if (inherited < 0 || dprintf(inherited, "%s", source) < 0)
        result = FAIL(error, STATUS_SYSTEM_FAILED, "its text cannot be handed to the compiler");
    else
        result = helper_start(&helper, (const char *[]){"opencl", number, descriptor, NULL}, error);
    if (inherited >= 0)
        close(inherited);
    if (file >= 0)
        close(file);
    if (result == STATUS_OK)
        result = receive(&helper, binary, error);
    helper_stop(&helper);
    return result;
}

/* NULL if it is absent or damaged. */
static struct binary *read_cached(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    orch_error ignored;
    if (file_read(path, MOST_BYTES, &bytes, &size, &ignored) != STATUS_OK)
        return NULL;
    struct binary *binary = (struct binary *)bytes;
    if (size > sizeof *binary && binary->size == size - sizeof *binary &&
        binary->hash == XXH3_64bits(binary->bytes, binary->size))
        return binary;
    free(bytes);
    return NULL;
}

static cl_int load(const struct opencl_device *own, const struct binary *binary,
                   cl_program *program)
{
    const unsigned char *bytes = binary->bytes;
    const size_t size = binary->size;
    cl_int result = CL_SUCCESS;
    *program = opencl.clCreateProgramWithBinary(own->context, 1, &own->card.handle, &size, &bytes,
                                                NULL, &result);
    if (result == CL_SUCCESS && (result = build(*program, &own->card)) != CL_SUCCESS)
        opencl.clReleaseProgram(*program);
    return result;
}

/* The source names the device, its driver and the options, so its hash is the cache's key. */
static status make(struct device *device, const char *source, cl_program *program,
                   orch_error *error)
{
    char folder[PATH_MAX], name[64];
    const bool caches = cache_folder(folder);
    const XXH128_hash_t key = XXH3_128bits(source, strlen(source));
    snprintf(name, sizeof name, "opencl-%016llx%016llx", (unsigned long long)key.high64,
             (unsigned long long)key.low64);
    struct binary *binary = caches ? read_cached(path_in(folder, name).text) : NULL;
    const bool loaded = binary && load(opencl_of(device), binary, program) == CL_SUCCESS;
    free(binary);
    if (loaded)
        return STATUS_OK;

    binary = NULL;
    status result = compile_apart(device, source, &binary, error);
    if (result == STATUS_OK)
        result =
            opencl_check(device, load(opencl_of(device), binary, program), "loading it", error);
    orch_error ignored;
    if (result == STATUS_OK && caches && folder_make(folder, &ignored) == STATUS_OK)
        file_replace(path_in(folder, name).text, binary, sizeof *binary + binary->size, &ignored);
    free(binary);
    return result;
}

status opencl_make_program(struct device *device, const char *text, const char *entry,
                           cl_program *program, orch_error *error)
{
    char *source = source_of(&opencl_of(device)->card, text, entry);
    if (!source)
        return OUT_OF_MEMORY(error);
    const status result = make(device, source, program, error);
    free(source);
    if (result == STATUS_OK || device_is_lost(device))
        return result == STATUS_OK ? result : opencl_lose(device, error);
    error_prefix(error, "while its driver compiled %s, ", entry);
    return opencl_lose(device, error);
}
