//go:build linux

package main

const mediaWikiFolder = "/usr/share/mediawiki"

func startMediaWiki(s *server) {
	// Without this variable, MediaWiki reads the machine's own settings.
	s.variables = append(s.variables, "MW_CONFIG_FILE="+s.path("LocalSettings.php"))
	s.run("php", mediaWikiFolder+"/maintenance/install.php", "--dbtype=sqlite", "--dbpath="+s.path("database"),
		"--confpath="+s.folder, "--server="+s.url, "--scriptpath=", "--skins=Vector", "--pass="+password, "Orchard", user)
	s.write("LocalSettings.php", s.read("LocalSettings.php")+s.seed("mediawiki-settings.txt"))
	s.write("pages/Plums.txt", "Plums ripen in August.\n\nThey keep for a week.\n\nWasps like them.")
	s.write("pages/Figs.txt", "Figs need a warm wall.")
	s.write("pages/Pears.txt", "Pears ripen off the tree.")
	s.run("php", mediaWikiFolder+"/maintenance/importTextFiles.php",
		"pages/Plums.txt", "pages/Figs.txt", "pages/Pears.txt")
	s.servePHP(mediaWikiFolder)
	s.awaitPage("/index.php?title=Plums")
}

func (s *server) wikiQuery(query string) (answer string) {
	if s.err == nil {
		_, answer, s.err = s.request("GET", "/api.php?action=query&format=json&formatversion=2&"+query, "")
	}
	return answer
}

// wikitext returns the source of a page, which is empty if there is no such page.
func (s *server) wikitext(title string) string {
	page := s.wikiQuery("prop=revisions&rvprop=content&rvslots=main&titles=" + title)
	return pick(page, "query", "pages", "revisions", "slots", "main", "content")
}
