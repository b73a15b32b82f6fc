/* Preloaded into the program, so that an event comes at a chosen place and not by the clock.
 *
 *   FAULT_PAUSE=N       the process stops itself before its Nth operation on a file
 *   FAULT_PAUSE=exec    or before it becomes a new one
 *   FAULT_ALLOCATION=N  the Nth allocation in its own code fails; other libraries' never do
 *   FAULT_COUNTS=FILE   gets the number of each, as it exits */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#pragma GCC visibility push(default)
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long pause_at, fail_at;
static atomic_long operations, allocations;
static uintptr_t own_start, own_end;

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && strcmp(program_invocation_short_name, "orchestrate") == 0 ? value : "";
}

static int find_own_code(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = program->dlpi_phdr;
         part < program->dlpi_phdr + program->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (part->p_flags & PF_X)) {
            own_start = program->dlpi_addr + part->p_vaddr;
            own_end = own_start + part->p_memsz;
        }
    return 1;
}

__attribute__((constructor)) static void begin(void)
{
    pause_at = strtol(setting("FAULT_PAUSE"), NULL, 10);
    fail_at = strtol(setting("FAULT_ALLOCATION"), NULL, 10);
    dl_iterate_phdr(find_own_code, NULL);
}

__attribute__((destructor)) static void end(void)
{
    FILE *file = fopen(setting("FAULT_COUNTS"), "we");
    if (file) {
        fprintf(file, "%ld %ld\n", operations, allocations);
        fclose(file);
    }
}

static void operate(void)
{
    if (++operations == pause_at)
        raise(SIGSTOP);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
#define OPERATION(type, name, parameters, ...)                                                     \
    type name parameters                                                                           \
    {                                                                                              \
        operate();                                                                                 \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }

OPERATION(int, fflush, (FILE * file), file)
OPERATION(int, rename, (const char *from, const char *to), from, to)
OPERATION(int, unlink, (const char *path), path)
OPERATION(int, unlinkat, (int folder, const char *path, int flags), folder, path, flags)
OPERATION(int, ftruncate64, (int file, off64_t size), file, size)
OPERATION(ssize_t, pwrite64, (int file, const void *bytes, size_t size, off64_t at), file, bytes,
          size, at)

/* No trial cuts the power, so none needs to wait for the disk. */
int fsync(int file)
{
    (void)file;
    operate();
    return 0;
}

int execvp(const char *program, char *const arguments[])
{
    if (strcmp(setting("FAULT_PAUSE"), "exec") == 0)
        raise(SIGSTOP);
    return NEXT(execvp)(program, arguments);
}

#ifndef SANITIZED /* which has an allocator of its own */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static bool fails(const void *caller)
{
    if ((uintptr_t)caller < own_start || (uintptr_t)caller >= own_end || ++allocations != fail_at)
        return false;
    errno = ENOMEM;
    return true;
}

#define ALLOCATION(type, name, parameters, failure, call)                                          \
    type name parameters                                                                           \
    {                                                                                              \
        return fails(__builtin_return_address(0)) ? (failure) : (call);                            \
    }

ALLOCATION(void *, malloc, (size_t size), NULL, __libc_malloc(size))
ALLOCATION(void *, calloc, (size_t count, size_t size), NULL, __libc_calloc(count, size))
ALLOCATION(void *, realloc, (void *old, size_t size), NULL, __libc_realloc(old, size))
ALLOCATION(void *, aligned_alloc, (size_t unit, size_t size), NULL, NEXT(aligned_alloc)(unit, size))
ALLOCATION(char *, strdup, (const char *text), NULL, strndup(text, strlen(text)))
ALLOCATION(void *, mmap64, (void *at, size_t size, int access, int flags, int file, off64_t from),
           MAP_FAILED, NEXT(mmap64)(at, size, access, flags, file, from))
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
