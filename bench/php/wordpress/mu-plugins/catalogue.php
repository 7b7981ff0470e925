<?php
// Lists products below each page with the usual N+1 mistake: it fetches their ids, and then each one's row,
// fields, tags and number of reviews with a query apiece.

const CATALOGUE_SIZE = 61; // brings the front page to about 300 queries

function catalogue_item(int $id): string
{
    return sprintf(
        "<li>%s, $%d, %s, reviews: %d</li>\n",
        esc_html(get_post($id)->post_title),
        get_post_meta($id, 'price', true),
        esc_html(implode(' and ', wp_list_pluck(get_the_tags($id), 'name'))),
        get_comments(['post_id' => $id, 'status' => 'approve', 'count' => true])
    );
}

add_action('init', fn () => register_post_type('product', ['public' => true, 'taxonomies' => ['post_tag']]));

add_action('wp_footer', function (): void {
    global $wpdb;
    $ids = $wpdb->get_col("SELECT ID FROM $wpdb->posts WHERE post_type = 'product' ORDER BY post_date DESC");
    echo '<ul class="catalogue">', implode(array_map('catalogue_item', $ids)), '</ul>';
});
