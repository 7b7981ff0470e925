<?php
// Loads Debian's WordPress in place of its wp-config.php, which reads /etc. The site makes no outside request.

define('ABSPATH', '/usr/share/wordpress/');
define('WP_CONTENT_DIR', getenv('SITE_FOLDER'));
define('WPMU_PLUGIN_DIR', __DIR__ . '/mu-plugins');
define('WP_HOME', 'http://localhost');
define('WP_SITEURL', WP_HOME);
define('WP_DEFAULT_THEME', 'twentytwentythree');

define('DB_HOST', getenv('SITE_DATABASE'));
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
$table_prefix = 'wp_';

define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('WP_AUTO_UPDATE_CORE', false);

// WP_HTTP_BLOCK_EXTERNAL lets requests to localhost through, and the installer makes one.
require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn () => new WP_Error('http_request_not_executed', 'This site is offline.'));
add_filter('pre_wp_mail', fn () => false);
add_filter('pre_option_default_pingback_flag', fn () => 0);
add_filter('pre_option_ping_sites', fn () => '');

// The theme's styles are cached for a minute, and the request that made them again would stand out.
foreach (['global_styles_', 'global_styles_svg_filters_'] as $cache) {
    add_filter("expiration_of_transient_$cache" . WP_DEFAULT_THEME, fn () => 10 * YEAR_IN_SECONDS);
}

$_SERVER['HTTP_HOST'] = 'localhost';
require_once ABSPATH . 'wp-settings.php';
