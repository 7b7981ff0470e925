<?php
// Sums a folder of XHProf runs with xhprof_lib, and writes the result as `stackmill merge` does.
//
//   php xhprof_merge.php PATH/TO/xhprof_lib.php FOLDER

if (!is_file($argv[1])) {
    fwrite(STDERR, "set XHPROF_LIB to xhprof_lib/utils/xhprof_lib.php in XHProf's source (pecl download xhprof)\n");
    exit(1);
}
require $argv[1];

class RunFiles
{
    public function get_run(string $path, string $source, mixed $description): array
    {
        return unserialize(file_get_contents($path), ['allowed_classes' => false]);
    }
}

echo serialize(xhprof_aggregate_runs(new RunFiles(), glob("$argv[2]/*"), [])['raw']);
