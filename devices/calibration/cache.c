#include "devices/calibration/cache.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

#include "devices/calibration/machine_file.h"
#include "support/files.h"
#include "support/json.h"

/* Figures from a busy device are poor, but measuring again at once would give no better. */
enum { BUSY_ENTRY_SECONDS = 600 };

struct entry {
    char folder[PATH_MAX], path[PATH_MAX];
};

static bool locate(const struct cache_key *key, struct entry *entry)
{
    const unsigned long long name = XXH3_64bits(key->device, strlen(key->device));
    return cache_folder(entry->folder) && snprintf(entry->path, PATH_MAX, "%s/device-%016llx.json",
                                                   entry->folder, name) < PATH_MAX;
}

bool cache_load(const struct cache_key *key, struct machine_device *device)
{
    struct entry entry;
    struct stat file;
    if (!locate(key, &entry) || stat(entry.path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    json_t *root = json_load_file(entry.path, 0, NULL);
    orch_error ignored;
    const bool found =
        strcmp(json_text_at(root, "software"), key->software) == 0 &&
        machine_device_from_json(json_at(root, "device"), device, &ignored) == STATUS_OK;
    json_decref(root);
    device->memory_free_bytes = NAN; /* it was true only then */
    return found && (!machine_device_was_busy(device) ||
                     difftime(time(NULL), file.st_mtime) < BUSY_ENTRY_SECONDS);
}

void cache_store(const struct cache_key *key, const struct machine_device *device)
{
    struct entry entry;
    orch_error ignored;
    if (!locate(key, &entry) || folder_make(entry.folder, &ignored) != STATUS_OK)
        return;
    json_t *root =
        json_pack("{ss so}", "software", key->software, "device", machine_device_json(device));
    char *text = root ? json_dumps(root, JSON_INDENT(1)) : NULL;
    if (text)
        file_replace(entry.path, text, strlen(text), &ignored);
    free(text);
    json_decref(root);
}
