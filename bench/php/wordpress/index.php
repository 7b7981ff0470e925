<?php
// What WordPress's own index.php does, with the settings of load.php.

define('WP_USE_THEMES', true);
require __DIR__ . '/load.php';
wp();
require ABSPATH . WPINC . '/template-loader.php';
