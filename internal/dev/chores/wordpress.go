//go:build linux

package main

import (
	"os"
	"slices"
)

func startWordPress(s *server) {
	database := []string{"--no-defaults", "--datadir=" + s.path("database"), "--innodb-log-file-size=8M"}
	if os.Geteuid() == 0 {
		database = append(database, "--user=root")
	}
	socket := "--socket=" + s.path("socket")
	s.run(slices.Concat([]string{"mariadb-install-db"}, database, []string{"--auth-root-authentication-method=normal"})...)
	s.start(slices.Concat([]string{"/usr/sbin/mariadbd"}, database, []string{"--skip-networking", socket})...)
	s.await(func() bool {
		_, err := os.Stat(s.path("socket"))
		return err == nil
	})
	s.run("mariadb", "--no-defaults", socket, "--user=root", "--execute=CREATE DATABASE wordpress")
	s.run("cp", "-rL", "/usr/share/wordpress", "site")
	s.write("site/wp-config.php", s.seed("wordpress-config.php"))
	s.write("seed.php", s.seed("wordpress-content.php"))
	s.run("php", "seed.php")
	s.servePHP("site")
	s.awaitPage("/wp-login.php")
}

func (s *server) servePHP(folder string) {
	s.variables = append(s.variables, "PHP_CLI_SERVER_WORKERS=3")
	s.start("php", "-d", "opcache.enable_cli=1", "-S", s.address(), "-t", folder)
}

// sql runs a query on WordPress's database, and returns its rows as lines, with tabs between the columns.
func (s *server) sql(query string) string {
	return s.run("mariadb", "--no-defaults", "--socket="+s.path("socket"), "--user=root", "--skip-column-names", "--raw",
		"--default-character-set=utf8mb4", "--execute="+query, "wordpress")
}
