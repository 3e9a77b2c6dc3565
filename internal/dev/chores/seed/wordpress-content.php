<?php
// Installs WordPress, and adds the posts, comment and menu that the chores work on.
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1:{{port}}';

// This takes the place of WordPress's own function, so that no mail is sent.
function wp_mail() {
    return true;
}

require 'site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Orchard', '{{user}}', '{{user}}@example.com', false, '', '{{password}}');
wp_set_current_user(1);
update_option('show_avatars', 0);
update_option('permalink_structure', '');
update_option('default_pingback_flag', 0);
update_user_meta(1, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false]]);

// A theme made of blocks has the Menus screen only if something asks for it.
wp_mkdir_p(WPMU_PLUGIN_DIR);
file_put_contents(WPMU_PLUGIN_DIR . '/menus.php', '<?php add_theme_support("menus");');

function add_post($title, $paragraphs, $type = 'post') {
    $blocks = array_map(fn($text) => "<!-- wp:paragraph -->\n<p>$text</p>\n<!-- /wp:paragraph -->", $paragraphs);
    return wp_insert_post([
        'post_title' => $title,
        'post_content' => implode("\n\n", $blocks),
        'post_status' => 'publish',
        'post_type' => $type,
    ]);
}

add_post('Opening hours', ['We open in May.', 'Come at nine.', 'Dogs are welcome.']);
add_post('Plum jam', ['Use only ripe plums for this jam.', 'Stir it often.']);
add_post('Cider day', ['Bring a bottle.']);
$directions = add_post('How to find us', ['Take the lane past the mill.']);
add_post('Old prices', ['These no longer hold.']);
for ($week = 1; $week <= 22; $week++) {
    wp_insert_post([
        'post_title' => "Diary, week $week",
        'post_status' => 'publish',
        'post_date' => date('Y-m-d', strtotime("2020-01-01 +$week weeks")),
    ]);
}
wp_insert_term('Events', 'category');
wp_insert_comment([
    'comment_post_ID' => $directions,
    'comment_author' => 'Sam',
    'comment_content' => 'Is there parking?',
    'comment_approved' => 0,
]);

$menu = wp_create_nav_menu('Main');
foreach (['Visit', 'Shop', 'Contact'] as $title) {
    wp_update_nav_menu_item($menu, 0, [
        'menu-item-title' => $title,
        'menu-item-type' => 'post_type',
        'menu-item-object' => 'page',
        'menu-item-object-id' => add_post($title, ['More soon.'], 'page'),
        'menu-item-status' => 'publish',
    ]);
}
