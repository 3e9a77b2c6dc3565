//go:build linux

package main

import (
	"errors"
	"fmt"
)

var wordPressSkills = []skill{{
	name: "tagged-post",
	turns: turns("title text tag",
		"First frost | It came early. | weather", "Crème brûlée | Use six eggs. | recipes",
		"Open day | Come at noon. | visits", "New hives | The bees are calm. | bees"),
	// The editor then greets its user once, and remembers which panels are open.
	prepare: func(s *server) { s.sql("DELETE FROM wp_usermeta WHERE meta_key = 'wp_persisted_preferences'") },
	do: func(c *client, v values) {
		c.visit("/wp-admin/post-new.php")
		c.click("button", "Close dialog")
		c.click("button", "Tags")
		c.steps(`{"name": "Add New Tag", "action": "fill", "value": %q, "submit": true},
			{"name": "Add title", "action": "fill", "value": %q},
			{"name": "Add default block", "action": "click"},
			{"action": "type", "value": %q},
			{"role": "button", "name": "Publish", "action": "click"}`, v["tag"], v["title"], v["text"])
		c.call("locate", `{"role": "button", "name": "Publish", "within": %q, "action": "click"}`,
			c.handle(`{"role": "region", "name": "Editor publish"}`))
		c.call("expect", `{"text": "is now live"}`)
	},
	judge: func(s *server, v values) error {
		tags := s.sql(fmt.Sprintf(`SELECT name FROM wp_posts JOIN wp_term_relationships ON object_id = ID
			JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)
			WHERE post_title = '%s' AND taxonomy = 'post_tag'`, v["title"]))
		return errors.Join(same(s.paragraphs(v["title"]), v["text"]), same(tags, v["tag"]))
	},
}, {
	name: "change-slug",
	turns: turns("post slug",
		"Cider day | apples", "Plum jam | preserves", "Opening hours | when", "How to find us | where"),
	do: func(c *client, v values) {
		c.visit("/wp-admin/edit.php")
		c.click("button", "Quick edit “"+v["post"]+"” inline")
		c.steps(`{"role": "textbox", "name": "Slug", "action": "fill", "value": %q},
			{"role": "button", "name": "Update", "action": "click"}`, v["slug"])
		c.call("expect", `{"role": "textbox", "name": "Slug", "state": "hidden"}`)
	},
	judge: func(s *server, v values) error {
		const query = "SELECT post_name FROM wp_posts WHERE post_title = '%s' AND post_type = 'post'"
		return same(s.sql(fmt.Sprintf(query, v["post"])), v["slug"])
	},
}, {
	name: "new-category",
	turns: turns("name about",
		"Recipes | What to cook.", "Wildlife | Who else lives here.", "Tools | What we use.", "Märkte | Where we sell."),
	do: func(c *client, v values) {
		c.visit("/wp-admin/")
		c.steps(`{"role": "link", "name": "Posts", "exact": true, "action": "click"},
			{"role": "link", "name": "Categories", "action": "click"},
			{"role": "textbox", "name": "Name", "action": "fill", "value": %q},
			{"role": "textbox", "name": "Description", "action": "fill", "value": %q},
			{"role": "button", "name": "Add New Category", "action": "click"}`, v["name"], v["about"])
		c.call("expect", `{"text": "Category added."}`)
	},
	judge: func(s *server, v values) error {
		return same(s.sql(fmt.Sprintf(`SELECT description FROM wp_terms JOIN wp_term_taxonomy USING (term_id)
			WHERE name = '%s' AND taxonomy = 'category'`, v["name"])), v["about"])
	},
}}
