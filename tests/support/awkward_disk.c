/* Preloaded, this makes a file system that gives no type for names with "untyped" in them, and on which
 * names with "vanishing" in them are gone by the time that they are looked at. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <string.h>

struct dirent64 *readdir64(DIR *stream) {
    static struct dirent64 *(*real)(DIR *);
    if (!real) real = dlsym(RTLD_NEXT, "readdir64");
    struct dirent64 *entry = real(stream);
    char *word = entry ? strstr(entry->d_name, "vanishing") : NULL;
    if (word) *word = 'V';
    if (entry && strstr(entry->d_name, "untyped")) entry->d_type = DT_UNKNOWN;
    return entry;
}
