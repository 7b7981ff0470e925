/* Loads libmicrohttpd and finds its functions. */
#include "viewer/microhttpd.h"

#include "base/slice.h"
#include "io/library.h"

sm_microhttpd sm_mhd;

#define WANTED(name) {"MHD_" #name, &sm_mhd.name},

sm_status sm_microhttpd_load(sm_error *error)
{
    const sm_library_function wanted[] = {SM_MICROHTTPD_FUNCTIONS(WANTED)};
    sm_error reason;
    if (sm_library_load("libmicrohttpd.so.12", wanted, SM_COUNT(wanted), &reason))
        return sm_fail(error, SM_ERR_IO, "the viewer needs libmicrohttpd (Debian's libmicrohttpd12): %s",
                       reason.message);
    return SM_OK;
}
