<?php
// Creates WordPress's tables in an empty database, then posts and products: the same ones each time.

define('WP_INSTALLING', true);
symlink('/usr/share/wordpress/wp-content/themes', getenv('SITE_FOLDER') . '/themes');
require __DIR__ . '/load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
require __DIR__ . '/../../record/articles.php';

$author = wp_install('Benchpress', 'admin', 'admin@example.invalid', false)['user_id'];

function publish(string $type, int $author, int $number, array $meta = []): int
{
    $paragraph = fn () => '<!-- wp:paragraph --><p>' . words(60) . ".</p><!-- /wp:paragraph -->\n";
    return wp_insert_post([
        'post_type' => $type, 'post_status' => 'publish', 'post_author' => $author,
        'post_date' => gmdate('Y-m-d H:i:s', strtotime("2020-01-01 +$number days")),
        'post_title' => ucfirst(words(3)), 'post_content' => $paragraph() . $paragraph(), 'meta_input' => $meta,
    ]);
}

mt_srand(1);
for ($number = 0; $number < 30; $number++) {
    wp_set_post_tags(publish('post', $author, $number), [words(1), words(1)]);
}
for ($number = 0; $number < CATALOGUE_SIZE; $number++) {
    $product = publish('product', $author, $number, ['price' => mt_rand(5, 500)]);
    wp_set_post_tags($product, [words(1), words(1)]);
    wp_insert_comment(['comment_post_ID' => $product, 'comment_author' => words(1), 'comment_content' => words(9)]);
}
