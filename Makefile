SHELL := bash
.DEFAULT_GOAL := help

TOOLS := $(CURDIR)/.tools
KAFKA_JARS := $(TOOLS)/kafka
export PATH := $(PATH):$(TOOLS)/mongod/bin:$(TOOLS)/postgres/bin:$(TOOLS)/pgbouncer/bin:$(TOOLS)/golangci-lint/bin:$(TOOLS)/docker-compose/bin:$(TOOLS)/promtool/usr/bin:$(TOOLS)/weed/bin:$(TOOLS)/duckdb/bin

BIN ?= bin
DIST ?= dist
PKG ?= ./...
# STORE=postgres puts dev, demo, the tests, the benchmark and the chaos run on PostgreSQL.
STORE ?= mongo
# RACE=-race turns the race detector on, in the tests and in the programs that they start.
RACE ?=
TEST_BIN := $(CURDIR)/bin/test$(RACE)

# A test that has a database in its name belongs to that one. Those that name both are test-both's.
TESTS_mongo := -skip Postgres
TESTS_postgres := -skip Mongo
TESTS_both := -run 'Mongo.*Postgres|Postgres.*Mongo'
ifndef TESTS_$(STORE)
$(error STORE must be mongo or postgres)
endif

# Most tests wait on a server, so more run at once than there are cores. `make lint` does the vetting.
GO_TEST = SATCHEL_TEST_BIN=$(TEST_BIN) go test $(RACE) -vet=off -p 4 -parallel 4 -timeout 15m $(TESTS_$(STORE)) $(TESTFLAGS)
# These prefix a command that needs servers. A target that uses one depends on test-programs and
# database, and for the second on kafka-jars.
WITH_SERVERS = $(TEST_BIN)/withservers -store $(STORE) env
WITH_KAFKA = $(TEST_BIN)/withservers -store $(STORE) -kafka-jars $(KAFKA_JARS) env

.PHONY: help build dist dev demo test test-both test-kafka test-programs test-tools database mongod kafka-jars generate lint vet ci-inputs ci-extra

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o $(BIN)/ ./cmd/...

ARCHIVE = satchel-$(shell go env GOOS)-$(shell go env GOARCH)
# Static, so that it runs on any Linux.
dist: export CGO_ENABLED = 0
dist: build ## Pack the programs, the default files, the chart, the examples and the manual into dist/
	rm -rf $(DIST)/$(ARCHIVE) && mkdir -p $(DIST)/$(ARCHIVE)
	cp -R $(addprefix $(BIN)/,$(notdir $(wildcard cmd/*))) catalog.yaml topics.yaml docs schemas CHANGELOG.md $(wildcard README.md LICENSE) $(DIST)/$(ARCHIVE)
	rm $(DIST)/$(ARCHIVE)/schemas/*.go
	tar -cf - $$(sed 's,/$$,,; s,^,--exclude=,' examples/.gitignore) deploy examples | tar -C $(DIST)/$(ARCHIVE) -xf -
	tar -C $(DIST) -cf - $(ARCHIVE) | gzip -1 > $(DIST)/$(ARCHIVE).tar.gz
	rm -r $(DIST)/$(ARCHIVE)

ifeq ($(origin STORE),file)
# With no STORE given, the folder's own counts.
dev: STORE = $(or $(shell cat .satchel/store 2>/dev/null),mongo)
else
DEV_STORE := --store $(STORE)
endif
dev: build database ## Run everything on loopback until Ctrl-C; ARGS=--traffic adds players
	$(BIN)/satchel dev $(DEV_STORE) $(ARGS)

demo: build database ## Play a short story on throwaway servers, and check the answers
	@scripts/demo $(BIN)/satchel $(STORE)

test: test-tools test-programs ## Test PKG on the embedded broker and a real database
	$(WITH_SERVERS) $(GO_TEST) $(PKG)

test-both: ## Test moving between MongoDB and PostgreSQL, which needs both
	$(MAKE) test STORE=both PKG=./test/stores

test-kafka: test-tools kafka-jars test-programs ## Test PKG on Apache Kafka, with the tests that only it can pass
	@scripts/need $(if $(filter postgres,$(STORE)),pgbouncer)
	$(WITH_KAFKA) $(GO_TEST) -tags apache $(PKG)

test-programs:
	go build $(RACE) -o $(TEST_BIN)/ ./cmd/... ./internal/harness/testenv/withservers

test-tools: database
	@scripts/need kcat curl chromium

database:
	@scripts/need $(if $(filter-out postgres,$(STORE)),mongod) $(if $(filter-out mongo,$(STORE)),postgres)

mongod:
	@scripts/need mongod

kafka-jars: $(KAFKA_JARS)/.complete ## Fetch Apache Kafka into .tools/kafka (needs Java 17 and Maven)

$(KAFKA_JARS)/.complete: scripts/kafka-jars.pom.xml
	@scripts/need java mvn
	rm -rf $(KAFKA_JARS)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(KAFKA_JARS)
	touch $@

generate: ## Rewrite the schemas, constants and tables that follow from the commands' definitions
	go run ./internal/harness/generate

vet:
	go vet -tags apache,archive,deploy,examples,kubernetes,upgrade,shards $(PKG)

lint: vet ## Run go vet and golangci-lint on PKG, tagged tests included
	@scripts/need golangci-lint
	golangci-lint run $(PKG)

# Files in make/ add their own checks to the second, and to the first what those must fetch or build.
ci-inputs::
	@scripts/need pgbouncer weed duckdb
ci-extra::

include $(wildcard make/*.mk)
