/** Measures what the Spring Boot starter adds to a job's cost and latency. */
@NullMarked
package dev.millrace.bench.spring;

import org.jspecify.annotations.NullMarked;
