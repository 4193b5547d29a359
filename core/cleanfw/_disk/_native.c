/* The C twin of descent.py and listing.py. It lists, sums and matches names, and decides nothing.
 * tests/core/test_walkers.py holds the two to identical results. */

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if !defined(__SIZEOF_INT128__) || __SIZEOF_POINTER__ != 8
#error "the sums need a 64-bit system; the Python walker serves elsewhere"
#endif

__extension__ typedef __int128 wide;

typedef struct {
    char *data;
    size_t size, room;
} Buffer;

/* Names, each ended by a NUL, and the bytes that any of them starts with. */
typedef struct {
    const char *first, *end;
    bool starts[256];
} Names;

/* What is noted of an entry once its whole directory has been read. Its name follows it in the buffer. */
typedef struct {
    bool is_marker, is_hinted, is_folder, is_unusual;
    mode_t mode; /* 0 if it vanished */
} Note;

typedef struct {
    PyObject *seen, *rows, *skip;
    Names markers, hints;
    Py_ssize_t entries, budget, max_path;
    long large_blocks;
    int open_levels;
    Buffer names, irregular, inodes, linked, notes;
    bool out_of_memory;
} Walk;

typedef struct {
    wide blocks, shape, ctimes, links, newest_mtime, newest_ctime, written;
    Py_ssize_t entries;
} Sums;

static void put(Walk *walk, Buffer *buffer, const void *data, size_t size) {
    if (buffer->size + size > buffer->room) {
        size_t room = 2 * (buffer->size + size) + 4096;
        char *larger = realloc(buffer->data, room);
        if (!larger) {
            walk->out_of_memory = true;
            return;
        }
        buffer->data = larger, buffer->room = room;
    }
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

static void join(Walk *walk, Buffer *buffer, const char *name) {
    if (buffer->size) put(walk, buffer, "/", 1);
    put(walk, buffer, name, strlen(name));
}

/* --- Names --- */

static unsigned char lower(unsigned char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

static void index_names(Names *names, const char *text, Py_ssize_t size) {
    names->first = text, names->end = text + size;
    for (const char *one = text; one < names->end; one += strlen(one) + 1) names->starts[(unsigned char)*one] = true;
}

static bool is_marker(const Names *markers, const char *name) {
    if (!markers->starts[(unsigned char)*name]) return false;
    for (const char *one = markers->first; one < markers->end; one += strlen(one) + 1)
        if (*one == *name && !strcmp(one, name)) return true;
    return false;
}

/* Whether the name holds a hint in any letter case. Python decides for names that are not ASCII. */
static bool is_hinted(const Names *hints, const char *name) {
    if (hints->starts[0]) return true;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at > 127) return true;
        if (!hints->starts[lower(*at)]) continue;
        for (const char *one = hints->first; one < hints->end; one += strlen(one) + 1) {
            size_t same = 0;
            while (one[same] && (unsigned char)one[same] == lower(at[same])) same++;
            if (!one[same]) return true;
        }
    }
    return false;
}

/* --- Sums --- */

static wide nanoseconds(struct timespec time) { return (wide)time.tv_sec * 1000000000 + time.tv_nsec; }

/* What Python's `hash` gives for a tuple of four integers. Stored plans hold sums of these. */
static int64_t hash_of(const wide numbers[4]) {
    const uint64_t prime1 = 11400714785074694791ULL, prime2 = 14029467366897019727ULL, prime5 = 2870177450012600261ULL;
    const int64_t modulus = (INT64_C(1) << 61) - 1;
    uint64_t hash = prime5;
    for (int at = 0; at < 4; at++) {
        int64_t lane = (int64_t)(numbers[at] >= 0 && numbers[at] < modulus ? numbers[at] : numbers[at] % modulus);
        hash += (uint64_t)(lane == -1 ? -2 : lane) * prime2;
        hash = (hash << 31 | hash >> 33) * prime1;
    }
    hash += 4 ^ (prime5 ^ 3527539);
    return hash == UINT64_MAX ? 1546275796 : (int64_t)hash;
}

static void add_file(Walk *walk, Sums *sums, const char *name, const struct stat *status) {
    wide mtime = nanoseconds(status->st_mtim), ctime = nanoseconds(status->st_ctim);
    uint64_t numbers[3] = {status->st_ino, status->st_nlink, (uint64_t)status->st_blocks};
    join(walk, &walk->names, name);
    if (!S_ISREG(status->st_mode)) join(walk, &walk->irregular, name);
    put(walk, &walk->inodes, numbers, sizeof numbers[0]);
    sums->shape += hash_of((wide[]){status->st_ino, status->st_size, mtime, status->st_mode});
    sums->ctimes += ctime;
    sums->links += status->st_nlink;
    sums->entries++;
    if (mtime > sums->newest_mtime) sums->newest_mtime = mtime;
    if (ctime > sums->newest_ctime) sums->newest_ctime = ctime;
    if (status->st_nlink > 1) {
        put(walk, &walk->linked, numbers, sizeof numbers);
    } else {
        sums->blocks += status->st_blocks;
        if (ctime > sums->written) sums->written = ctime;
    }
}

static PyObject *integer(wide number) {
    if (number == (int64_t)number) return PyLong_FromLongLong((int64_t)number);
    char digits[48], *first = digits + sizeof digits - 1;
    *first = 0;
    for (wide rest = number < 0 ? -number : number; rest; rest >>= 4) *--first = "0123456789abcdef"[rest & 15];
    if (number < 0) *--first = '-';
    return PyLong_FromString(first, NULL, 16);
}

static PyObject *text(const Buffer *buffer) {
    return PyUnicode_DecodeFSDefaultAndSize(buffer->size ? buffer->data : "", (Py_ssize_t)buffer->size);
}

static PyObject *bytes(const Buffer *buffer) { return PyBytes_FromStringAndSize(buffer->data, (Py_ssize_t)buffer->size); }

/* The fields of `listing.Summary`, in their order. */
static PyObject *row_of(const Walk *walk, const Sums *sums, const struct stat *own) {
    return Py_BuildValue(
        "KKINNNNNNNNNNNNN", (unsigned long long)own->st_ino, (unsigned long long)own->st_dev, (unsigned)own->st_uid,
        integer(sums->blocks + own->st_blocks), integer(nanoseconds(own->st_mtim)), integer(nanoseconds(own->st_ctim)),
        integer(sums->shape), integer(sums->ctimes), integer(sums->links), integer(sums->newest_mtime),
        integer(sums->newest_ctime), bytes(&walk->inodes), bytes(&walk->linked),
        integer(sums->written > sums->newest_mtime ? sums->written : sums->newest_mtime), text(&walk->names),
        text(&walk->irregular));
}

/* --- The walk. Each function returns -1 if an exception is set. --- */

static int called(PyObject *result) {
    Py_XDECREF(result);
    return result ? 0 : -1;
}

/* Takes over `value`, and adds it to the list of `seen` that has this name. */
static int report(Walk *walk, const char *list_name, PyObject *value) {
    PyObject *list = value ? PyObject_GetAttrString(walk->seen, list_name) : NULL;
    int result = list ? PyList_Append(list, value) : -1;
    Py_XDECREF(list);
    Py_XDECREF(value);
    return result;
}

static int fail(Walk *walk, PyObject *path, int error) {
    return called(PyObject_CallMethod(walk->seen, "failed", "Oi", path, error));
}

static int report_unusual(Walk *walk, int directory, PyObject *path, const char *name, mode_t mode) {
    if (S_ISREG(mode)) return report(walk, "large", Py_NewRef(path));
    if (mode && !S_ISLNK(mode)) return report(walk, "specials", Py_NewRef(path));
    char target[PATH_MAX];
    ssize_t size = mode ? readlinkat(directory, name, target, sizeof target) : -1;
    if (size < 0) return report(walk, "vanished", Py_NewRef(path));
    return report(walk, "links", Py_BuildValue("ON", path, PyUnicode_DecodeFSDefaultAndSize(target, size)));
}

static int report_notes(Walk *walk, int directory, PyObject *prefix) {
    for (size_t at = 0; at < walk->notes.size;) {
        Note note;
        memcpy(&note, walk->notes.data + at, sizeof note);
        const char *name = walk->notes.data + at + sizeof note;
        at += sizeof note + strlen(name) + 1;
        PyObject *decoded = PyUnicode_DecodeFSDefault(name);
        PyObject *path = decoded ? PyUnicode_Concat(prefix, decoded) : NULL;
        bool failed = !path ||
            (note.is_marker && report(walk, "markers", Py_BuildValue("OO", path, note.is_folder ? Py_True : Py_False))) ||
            (note.is_hinted && report(walk, "matches", Py_NewRef(path))) ||
            (note.is_unusual && report_unusual(walk, directory, path, name, note.mode));
        Py_XDECREF(decoded);
        Py_XDECREF(path);
        if (failed) return -1;
    }
    return 0;
}

/* Sums up one directory, and adds the names of its subdirectories to `folders`. An errno if that fails. */
static int read_entries(Walk *walk, DIR *stream, Sums *sums, PyObject *folders) {
    for (;;) {
        errno = 0;
        struct dirent *entry = readdir(stream);
        if (!entry) return errno;
        const char *name = entry->d_name;
        if (name[0] == '.' && (!name[1] || (name[1] == '.' && !name[2]))) continue;
        Note note = {.is_folder = entry->d_type == DT_DIR};
        struct stat status;
        if (!note.is_folder) {
            if (!fstatat(dirfd(stream), name, &status, AT_SYMLINK_NOFOLLOW)) note.mode = status.st_mode;
            else if (errno != ENOENT) return errno;
            note.is_folder = entry->d_type == DT_UNKNOWN && S_ISDIR(note.mode);
        }
        if (note.is_folder) {
            PyObject *decoded = PyUnicode_DecodeFSDefault(name);
            int result = decoded ? PyList_Append(folders, decoded) : -1;
            Py_XDECREF(decoded);
            if (result) return -1;
            sums->entries++;
        } else {
            if (note.mode) add_file(walk, sums, name, &status);
            note.is_unusual = !S_ISREG(note.mode) || status.st_blocks >= walk->large_blocks;
        }
        if (note.is_folder || note.mode) {
            note.is_marker = is_marker(&walk->markers, name);
            note.is_hinted = is_hinted(&walk->hints, name);
        }
        if (note.is_marker || note.is_hinted || note.is_unusual) {
            put(walk, &walk->notes, &note, sizeof note);
            put(walk, &walk->notes, name, strlen(name) + 1);
        }
    }
}

/* Like `read_entries`, and then records what it saw. */
static int list(Walk *walk, DIR *stream, PyObject *prefix, PyObject *folders) {
    struct stat own;
    Sums sums = {0};
    walk->names.size = walk->irregular.size = walk->inodes.size = walk->linked.size = walk->notes.size = 0;
    int error = fstat(dirfd(stream), &own) ? errno : read_entries(walk, stream, &sums, folders);
    if (error) return error;
    if (walk->out_of_memory) return called(PyErr_NoMemory());
    PyObject *row = row_of(walk, &sums, &own);
    int result = row ? PyDict_SetItem(walk->rows, prefix, row) : -1;
    Py_XDECREF(row);
    walk->entries += sums.entries;
    return result ? -1 : report_notes(walk, dirfd(stream), prefix);
}

static int descend(Walk *walk, int parent, PyObject *prefix, PyObject *names, int level);

static int enter(Walk *walk, int parent, PyObject *path, PyObject *name, int level) {
    int is_skipped = PySequence_Contains(walk->skip, path);
    if (is_skipped) return is_skipped < 0 ? -1 : 0;
    if (PyUnicode_GetLength(path) > walk->max_path) return fail(walk, path, ENAMETOOLONG);
    PyObject *encoded = PyUnicode_EncodeFSDefault(name);
    if (!encoded) return -1;
    const char *raw = PyBytes_AsString(encoded);
    bool is_top = !*raw;
    int descriptor = openat(parent, is_top ? "." : raw, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    int error = errno;
    Py_DECREF(encoded);
    if (!stream) {
        if (descriptor >= 0) close(descriptor);
        return fail(walk, path, error);
    }
    PyObject *slash = PyUnicode_FromOrdinal('/');
    PyObject *below = !slash ? NULL : is_top ? Py_NewRef(path) : PyUnicode_Concat(path, slash);
    PyObject *folders = below ? PyList_New(0) : NULL;
    int result = folders ? list(walk, stream, below, folders) : -1;
    if (result >= 0) result = result ? fail(walk, path, result) : descend(walk, descriptor, below, folders, level + 1);
    closedir(stream);
    Py_XDECREF(slash);
    Py_XDECREF(below);
    Py_XDECREF(folders);
    return result;
}

static int descend(Walk *walk, int parent, PyObject *prefix, PyObject *names, int level) {
    for (Py_ssize_t left = PyList_Size(names); left > 0; left--) {
        if (walk->entries >= walk->budget || level >= walk->open_levels)
            return called(PyObject_CallMethod(walk->seen, "postpone", "ON", prefix, PyList_GetSlice(names, 0, left)));
        PyObject *name = Py_XNewRef(PyList_GetItem(names, left - 1));
        PyObject *path = name ? PyUnicode_Concat(prefix, name) : NULL;
        int result = path ? enter(walk, parent, path, name, level) : -1;
        Py_XDECREF(name);
        Py_XDECREF(path);
        if (result) return -1;
    }
    return 0;
}

static PyObject *descend_from_python(PyObject *module, PyObject *arguments) {
    (void)module;
    Walk walk = {0};
    PyObject *prefix, *names;
    const char *markers, *hints;
    Py_ssize_t markers_size, hints_size;
    int parent;
    if (!PyArg_ParseTuple(arguments, "iUO!OO!y#y#On(nli)", &parent, &prefix, &PyList_Type, &names, &walk.seen,
                          &PyDict_Type, &walk.rows, &markers, &markers_size, &hints, &hints_size, &walk.skip,
                          &walk.budget, &walk.max_path, &walk.large_blocks, &walk.open_levels))
        return NULL;
    index_names(&walk.markers, markers, markers_size);
    index_names(&walk.hints, hints, hints_size);
    int result = descend(&walk, parent, prefix, names, 0);
    Buffer *buffers[] = {&walk.names, &walk.irregular, &walk.inodes, &walk.linked, &walk.notes};
    for (size_t at = 0; at < sizeof buffers / sizeof *buffers; at++) free(buffers[at]->data);
    return result ? NULL : PyLong_FromSsize_t(walk.entries);
}

static PyMethodDef methods[] = {{"descend", descend_from_python, METH_VARARGS, NULL}, {NULL, NULL, 0, NULL}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&definition); }
