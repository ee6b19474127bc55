#include "wattle/base/footprint.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only segments that were never writable, so that each page comes back from its file as it was. */
static int unmap_clean_pages(struct dl_phdr_info *library, size_t bytes, void *context)
{
    uintptr_t page_mask = (uintptr_t)sysconf(_SC_PAGESIZE) - 1;

    (void)bytes, (void)context;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        uintptr_t first = (start + page_mask) & ~page_mask;
        uintptr_t end = (start + segment->p_filesz) & ~page_mask;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && first < end)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            madvise((void *)first, end - first, MADV_DONTNEED);
    }
    return 0;
}

void footprint_settle(int64_t *due_ms)
{
    if (monotonic_ms() < *due_ms)
        return;
    *due_ms = NEVER_MS;
    malloc_trim(0);
    dl_iterate_phdr(unmap_clean_pages, NULL);
}
