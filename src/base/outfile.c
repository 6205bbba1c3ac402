#include "base/outfile.h"

#include "base/memory.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_temporary(void *path)
{
    unlink(path);
}

static _Noreturn void cannot_write(const struct outfile *file)
{
    die(STATUS_FAILED, "cannot write %s: %s", file->target ? file->target : "the output",
        strerror(errno ? errno : EIO));
}

static FILE *open_temporary(struct outfile *file, const struct stat *replaced, mode_t mode)
{
    mode_t mask = umask(0);
    umask(mask);
    file->temporary = format_text("%s.XXXXXX", file->target);
    int descriptor = mkstemp(file->temporary);
    if (descriptor < 0)
        return NULL;
    file->cleanup = (struct cleanup){.run = remove_temporary, .subject = file->temporary};
    cleanup_add(&file->cleanup);
    mode = replaced ? replaced->st_mode & 0777 : mode & ~mask;
    /* The group's permissions must not pass to another group. */
    if (replaced && fchown(descriptor, (uid_t)-1, replaced->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG;
    return fchmod(descriptor, mode) == 0 ? fdopen(descriptor, "w") : NULL;
}

void outfile_open(struct outfile *file, const char *path, unsigned mode)
{
    *file = (struct outfile){.stream = stdout};
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool is_file = exists && S_ISREG(status.st_mode);
    /* Follow a link, so that the rename replaces what it points to. */
    file->target = is_file ? realpath(path, NULL) : NULL;
    if (!file->target)
        file->target = format_text("%s", path);
    file->stream = exists && !is_file ? fopen(path, "w") : open_temporary(file, exists ? &status : NULL, mode);
    if (!file->stream)
        cannot_write(file);
}

void outfile_commit(struct outfile *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        cannot_write(file);
    if (file->temporary && fsync(fileno(file->stream)) != 0)
        cannot_write(file);
    if (file->target && fclose(file->stream) != 0)
        cannot_write(file);
    if (file->temporary && rename(file->temporary, file->target) != 0)
        cannot_write(file);
    cleanup_remove(&file->cleanup);
    free(file->target);
    free(file->temporary);
}
