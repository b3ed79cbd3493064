package servers

var FindPostgres = findPostgres
