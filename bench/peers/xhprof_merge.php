<?php
// Sums a folder of XHProf runs with xhprof_lib, and writes the result as `stackmill merge` does.
//
//   php xhprof_merge.php PATH/TO/xhprof_lib.php FOLDER

require $argv[1];

class RunFiles
{
    public function get_run(string $path, string $source, mixed $description): array
    {
        return unserialize(file_get_contents($path), ['allowed_classes' => false]);
    }
}

echo serialize(xhprof_aggregate_runs(new RunFiles(), glob("$argv[2]/*"), [])['raw']);
