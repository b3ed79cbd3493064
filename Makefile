SHELL := bash
.DEFAULT_GOAL := help

TOOLS := $(CURDIR)/.tools
KAFKA_JARS := $(TOOLS)/kafka
export PATH := $(PATH):$(TOOLS)/mongod/bin:$(TOOLS)/golangci-lint/bin:$(TOOLS)/docker-compose/bin:$(TOOLS)/promtool/usr/bin

BIN ?= bin
DIST ?= dist
PKG ?= ./...
# RACE=-race turns the race detector on, in the tests and in the programs that they start.
RACE ?=
TEST_BIN := $(CURDIR)/bin/test$(RACE)

# Most tests wait on a server, so more run at once than there are cores. `make lint` does the vetting.
GO_TEST = SATCHEL_TEST_BIN=$(TEST_BIN) go test $(RACE) -vet=off -p 4 -parallel 4 -timeout 15m $(TESTFLAGS)
# These prefix a command that needs servers. A target that uses one depends on test-programs and
# mongod, and for the second on kafka-jars.
WITH_SERVERS = $(TEST_BIN)/withservers env
WITH_KAFKA = $(TEST_BIN)/withservers -kafka-jars $(KAFKA_JARS) env

.PHONY: help build dist dev demo test test-kafka test-programs test-tools mongod kafka-jars lint vet ci-extra

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o $(BIN)/ ./cmd/...

ARCHIVE = satchel-$(shell go env GOOS)-$(shell go env GOARCH)
dist: build ## Pack the programs, the default files and the manual into dist/
	rm -rf $(DIST)/$(ARCHIVE) && mkdir -p $(DIST)/$(ARCHIVE)
	cp -R $(addprefix $(BIN)/,$(notdir $(wildcard cmd/*))) catalog.yaml topics.yaml docs schemas $(wildcard README.md LICENSE) $(DIST)/$(ARCHIVE)
	rm $(DIST)/$(ARCHIVE)/schemas/*.go
	tar -C $(DIST) -cf - $(ARCHIVE) | gzip -1 > $(DIST)/$(ARCHIVE).tar.gz
	rm -r $(DIST)/$(ARCHIVE)

dev: build mongod ## Run everything on loopback until Ctrl-C; ARGS=--traffic adds players
	$(BIN)/satchel dev $(ARGS)

demo: build mongod ## Play a short story on throwaway servers, and check the answers
	@scripts/demo $(BIN)/satchel

test: test-tools test-programs ## Test PKG on the embedded broker and a real mongod
	$(WITH_SERVERS) $(GO_TEST) $(PKG)

test-kafka: test-tools kafka-jars test-programs ## Test PKG on Apache Kafka, with the tests that only it can pass
	$(WITH_KAFKA) $(GO_TEST) -tags apache $(PKG)

test-programs:
	go build $(RACE) -o $(TEST_BIN)/ ./cmd/... ./internal/harness/testenv/withservers

test-tools: mongod
	@scripts/need kcat curl chromium

mongod:
	@scripts/need mongod

kafka-jars: $(KAFKA_JARS)/.complete ## Fetch Apache Kafka into .tools/kafka (needs Java 17 and Maven)

$(KAFKA_JARS)/.complete: scripts/kafka-jars.pom.xml
	@scripts/need java mvn
	rm -rf $(KAFKA_JARS)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(KAFKA_JARS)
	touch $@

vet:
	go vet -tags apache,examples $(PKG)

lint: vet ## Run go vet and golangci-lint on PKG, tagged tests included
	@scripts/need golangci-lint
	golangci-lint run $(PKG)

# Files in make/ add their own checks to this.
ci-extra::

include $(wildcard make/*.mk)
