/* Finding ELF files and reading their build ids. */
#include "symbols/catalog.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

bool sm_elf_file_open(sm_elf_file *file, const char *path)
{
    /* Without O_NONBLOCK, a named pipe would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file->elf) == ELF_K_ELF)
        return true;
    sm_elf_file_close(file);
    return false;
}

void sm_elf_file_close(sm_elf_file *file)
{
    elf_end(file->elf);
    close(file->descriptor);
}

static sm_status intern_key(sm_catalog *catalog, uint32_t *row)
{
    SM_TRY(catalog->key.status);
    /* perf pads short ids with zeros. */
    while (sm_slice_ends(sm_buffer_slice(&catalog->key), "00"))
        catalog->key.count -= 2;
    *row = 0;
    return catalog->key.count ? sm_pool_intern(&catalog->texts, sm_buffer_slice(&catalog->key), row) : SM_OK;
}

sm_status sm_catalog_id_of_hex(sm_catalog *catalog, sm_slice hex, uint32_t *row)
{
    catalog->key.count = 0;
    for (size_t i = 0; i < hex.size; i++)
        sm_buffer_char(&catalog->key, (char)(hex.at[i] | 0x20));
    return intern_key(catalog, row);
}

sm_status sm_catalog_id_of_bytes(sm_catalog *catalog, const void *bytes, size_t size, uint32_t *row)
{
    catalog->key.count = 0;
    for (size_t i = 0; i < size; i++)
        sm_buffer_printf(&catalog->key, "%02x", ((const unsigned char *)bytes)[i]);
    return intern_key(catalog, row);
}

static sm_status add_file(sm_catalog *catalog, const char *path)
{
    sm_elf_file file;
    if (!sm_elf_file_open(&file, path))
        return SM_OK;
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(file.elf, &bytes);
    sm_catalog_entry entry = {0};
    sm_status status =
        size > 0 ? sm_catalog_id_of_bytes(catalog, bytes, (size_t)size, &entry.build_id) : SM_OK;
    sm_elf_file_close(&file);
    if (status || !entry.build_id)
        return status;
    SM_TRY(sm_pool_intern(&catalog->texts, sm_slice_of(path), &entry.path));
    return SM_VEC_PUSH(&catalog->entries, entry);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

sm_status sm_catalog_add(sm_catalog *catalog, const char *path, sm_error *error)
{
    if (access(path, R_OK) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    /* Row 0 is to mean no id. */
    SM_TRY(sm_pool_intern(&catalog->texts, SM_SLICE(""), &(uint32_t){0}));
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    if (!walk)
        return SM_ERR_MEMORY;
    sm_status status = SM_OK;
    for (const FTSENT *entry; !status && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            status = add_file(catalog, entry->fts_path);
    }
    fts_close(walk);
    return status;
}

void sm_catalog_fini(sm_catalog *catalog)
{
    sm_pool_fini(&catalog->texts);
    SM_VEC_FINI(&catalog->entries);
    sm_buffer_fini(&catalog->key);
}
