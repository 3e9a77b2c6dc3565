package source

import "testing"

func TestATemplateGivesALineOnlyIfOneTagFits(t *testing.T) {
	const component = `<script setup>const markup = "<b>not this</b>"</script>
<template>
  <b :title="a > 1">{{ a <b ? 1 : 2 }}</b>
  <p>{{ one }}</p>
  <p>{{ two }}</p>
  <button @click.stop="save">{{ label }}</button>
  <button class="wide">{{ label }}</button>
  <order-row v-for="each in all" :order-id="each" />
  <ul><li><a>{{ x }}</a></li></ul>
  <nav><a>{{ x }}</a></nav>
</template>`
	none := []string{}
	for _, each := range []struct {
		rendered Rendered
		want     int
	}{
		{Rendered{Tag: "b", Props: []string{"title"}}, 3},
		{Rendered{Tag: "p", Props: none}, 0},
		{Rendered{Tag: "button", Props: []string{"onClick"}}, 6},
		{Rendered{Tag: "button", Props: []string{"class"}, Attributes: map[string]string{"class": "wide"}}, 7},
		{Rendered{Tag: "OrderRow", Props: []string{"order-id"}}, 8},
		{Rendered{Tag: "a", Props: none, Parent: &Rendered{Tag: "nav"}}, 10},
		{Rendered{Tag: "table"}, 0},
	} {
		if got := LineInTemplate(component, each.rendered); got != each.want {
			t.Errorf("%+v is at line %d, want %d", each.rendered, got, each.want)
		}
	}
}
