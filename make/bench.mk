.PHONY: bench bench-tiny

BENCH = go run ./cmd/satchel bench --kafka-jars $(KAFKA_JARS)

bench: mongod kafka-jars ## Measure Satchel against its baseline and floor (BENCH_FLAGS=--json)
	$(BENCH) $(BENCH_FLAGS)

# Keeps the benchmark working. It asserts no timing.
bench-tiny: mongod kafka-jars
	$(BENCH) --scale 0.005 --rounds 1 --partitions 4

ci-extra:: bench-tiny
