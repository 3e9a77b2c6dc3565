//go:build linux

package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var wordPress = application{
	name:   "wordpress",
	start:  startWordPress,
	entry:  "/wp-admin/",
	signIn: func(c *client) { c.signIn("/wp-login.php", "Username or Email Address") },
	skills: wordPressSkills,
	chores: []chore{{
		name: "list-posts",
		do: func(c *client) {
			c.visit("/wp-admin/edit.php")
			c.call("extract", `{"next": "Next page"}`)
		},
		judge: func(s *server, answer string) error {
			if strings.Contains(answer, "Quick Edit") {
				return errors.New("the rows include their actions")
			}
			return hasEach(answer, s.sql("SELECT post_title FROM wp_posts WHERE post_type='post' AND post_status='publish'"))
		},
	}, {
		name: "publish-post",
		do: func(c *client) {
			c.visit("/wp-admin/post-new.php")
			c.steps(`{"name": "Add title", "action": "fill", "value": "First frost"},
				{"name": "Add default block", "action": "click"},
				{"action": "type", "value": "It came early.", "submit": true},
				{"action": "type", "value": "The crème is safe."},
				{"role": "button", "name": "Publish", "action": "click"}`)
			c.call("locate", `{"role": "button", "name": "Publish", "within": %q, "action": "click"}`,
				c.handle(`{"role": "region", "name": "Editor publish"}`))
		},
		judge: func(s *server, _ string) error {
			return same(s.paragraphs("First frost"), "It came early.\nThe crème is safe.")
		},
	}, {
		name: "change-one-block",
		do: func(c *client) {
			c.editPost("Opening hours")
			c.steps(`{"text": "Come at nine.", "action": "fill", "value": "Come at ten."},
				{"role": "button", "name": "Update", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.paragraphs("Opening hours"), "We open in May.\nCome at ten.\nDogs are welcome.")
		},
	}, {
		name: "bold-and-link",
		do: func(c *client) {
			c.editPost("Plum jam")
			c.steps(`{"text": "Use only ripe plums", "action": "selectText", "value": "ripe plums"},
				{"role": "button", "name": "Bold", "action": "click"},
				{"text": "Stir it often.", "action": "selectText", "value": "often"},
				{"action": "press", "value": "ControlOrMeta+k"},
				{"role": "combobox", "name": "URL", "action": "fill", "value": "#stirring", "submit": true},
				{"role": "button", "name": "Update", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			otherAttributes := regexp.MustCompile(` data-\w+="[^"]*"`)
			return same(otherAttributes.ReplaceAllString(s.paragraphs("Plum jam"), ""),
				"Use only <strong>ripe plums</strong> for this jam.\nStir it <a href=\"#stirring\">often</a>.")
		},
	}, {
		name: "quick-edit",
		do: func(c *client) {
			c.visit("/wp-admin/edit.php")
			c.steps(`{"role": "button", "name": "Quick edit “Cider day” inline", "action": "click"},
				{"role": "textbox", "name": "Slug", "action": "fill", "value": "cider"},
				{"role": "checkbox", "name": "Events", "action": "check"},
				{"role": "combobox", "name": "Status", "action": "select", "value": "Pending Review"},
				{"role": "button", "name": "Update", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.sql(`SELECT post_name, post_status FROM wp_posts JOIN wp_term_relationships ON object_id = ID
				JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)
				WHERE post_title = 'Cider day' AND name = 'Events'`), "cider\tpending")
		},
	}, {
		name: "trash-post",
		do: func(c *client) {
			c.visit("/wp-admin/edit.php")
			c.click("link", "Move “Old prices” to the Trash")
		},
		judge: func(s *server, _ string) error {
			return same(s.sql("SELECT post_title FROM wp_posts WHERE post_status = 'trash'"), "Old prices")
		},
	}, {
		name: "reply-to-comment",
		do: func(c *client) {
			c.visit("/wp-admin/edit-comments.php")
			c.steps(`{"role": "button", "name": "Reply to this comment", "row": "Is there parking?", "action": "click"},
				{"role": "textbox", "name": "Comment", "action": "fill", "value": "Yes.\n\nBehind the barn."},
				{"role": "button", "name": "Approve and Reply", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(withoutReturns(s.sql(`SELECT comment_content FROM wp_comments WHERE comment_parent =
				(SELECT comment_ID FROM wp_comments WHERE comment_author = 'Sam' AND comment_approved = '1')`)),
				"Yes.\n\nBehind the barn.")
		},
	}, {
		name: "upload-media",
		do: func(c *client) {
			c.visit("/wp-admin/media-new.php")
			c.call("locate", `{"role": "button", "name": "Select Files", "action": "upload", "files": ["receipt.txt"]}`)
		},
		judge: func(s *server, _ string) error {
			file := s.sql("SELECT meta_value FROM wp_postmeta WHERE meta_key = '_wp_attached_file'")
			return same(s.read("site/wp-content/uploads/"+file), s.read("agent/receipt.txt"))
		},
	}, {
		name: "reorder-menu",
		do: func(c *client) {
			c.visit("/wp-admin/nav-menus.php")
			c.steps(`{"text": "Contact Page", "action": "drag", "to": %q, "place": "before"},
				{"role": "button", "name": "Save Menu", "action": "click"}`,
				c.handle(`{"text": "Visit Page"}`))
		},
		judge: func(s *server, _ string) error {
			return same(s.sql(`SELECT page.post_title FROM wp_posts item
				JOIN wp_postmeta target ON target.post_id = item.ID AND target.meta_key = '_menu_item_object_id'
				JOIN wp_postmeta parent ON parent.post_id = item.ID AND parent.meta_key = '_menu_item_menu_item_parent'
				JOIN wp_posts page ON page.ID = target.meta_value WHERE parent.meta_value = 0 ORDER BY item.menu_order`),
				"Contact\nVisit\nShop")
		},
	}, {
		name: "settings",
		do: func(c *client) {
			c.visit("/wp-admin/options-general.php")
			c.steps(`{"name": "Tagline", "action": "fill", "value": "Fruit since 1952"},
				{"name": "Timezone", "action": "select", "value": "Lisbon"},
				{"name": "Week Starts On", "action": "select", "value": "Sunday"},
				{"name": "Save Changes", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.sql(`SELECT option_value FROM wp_options
				WHERE option_name IN ('blogdescription', 'start_of_week', 'timezone_string') ORDER BY option_name`),
				"Fruit since 1952\n0\nEurope/Lisbon")
		},
	}},
}

func (c *client) editPost(title string) {
	c.visit("/wp-admin/edit.php")
	c.click("link", "“"+title+"” (Edit)")
}

// paragraphs returns the HTML inside each paragraph of a published post, one to a line.
func (s *server) paragraphs(title string) string {
	content := s.sql(fmt.Sprintf(
		"SELECT post_content FROM wp_posts WHERE post_title = '%s' AND post_status = 'publish'", title))
	var found []string
	for _, paragraph := range regexp.MustCompile(`(?s)<p>(.*?)</p>`).FindAllStringSubmatch(content, -1) {
		found = append(found, paragraph[1])
	}
	return strings.Join(found, "\n")
}
