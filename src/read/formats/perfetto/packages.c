/* An installed app lies in /data/app/[~~RANDOM/]PACKAGE-RANDOM/. Apps of the system image do not say their
 * package; the table has those that Perfetto knows. */
#include "read/formats/perfetto/packages.h"

#include "base/error.h"

static const struct {
    const char *mark, *package;
} system_apps[] = {
    {"/SystemUIGoogle.apk", "com.android.systemui"},
    {"/Phonesky.apk", "com.android.vending"},
    {"/Maps/Maps.apk", "com.google.android.apps.maps"},
    {"/NexusLauncherRelease.apk", "com.google.android.apps.nexuslauncher"},
    {"/Photos/Photos.apk", "com.google.android.apps.photos"},
    {"/WellbeingPrebuilt.apk", "com.google.android.apps.wellbeing"},
    {"DevicePersonalizationPrebuilt", "com.google.android.as"},
    {"MatchMaker", "com.google.android.as"},
    {"DeviceIntelligenceNetworkPrebuilt", "com.google.android.as.oss"},
    {"SettingsIntelligenceGooglePrebuilt", "com.google.android.settings.intelligence"},
    {"/PrebuiltGmail.apk", "com.google.android.gm"},
    {"PrebuiltGmsCore", "com.google.android.gms"},
    {"com.google.android.gms", "com.google.android.gms"},
    {"/Velvet.apk", "com.google.android.googlequicksearchbox"},
    {"/LatinIMEGooglePrebuilt.apk", "com.google.android.inputmethod.latin"},
    {"/PrebuiltBugle.apk", "com.google.android.apps.messaging"},
};

static bool installed_package(sm_slice path, sm_slice *package)
{
    /* It need not come first: "[anon:dalvik-classes.dex extracted in memory from /data/app/...]". */
    const char *start = sm_slice_find(path, "/data/app/");
    if (!start)
        return false;
    sm_slice rest = sm_slice_between(start + strlen("/data/app/"), sm_slice_end(path)), folder;
    if (sm_slice_starts(rest, "~"))
        sm_slice_next(&rest, '/', &folder);
    return sm_slice_next(&rest, '/', &folder) && sm_slice_next(&folder, '-', package) && folder.at;
}

bool sm_perfetto_package(sm_slice path, sm_slice *package)
{
    if (installed_package(path, package))
        return true;
    for (size_t i = 0; i < SM_COUNT(system_apps); i++) {
        if (sm_slice_find(path, system_apps[i].mark)) {
            *package = sm_slice_of(system_apps[i].package);
            return true;
        }
    }
    return false;
}
