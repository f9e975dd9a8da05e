/** Runs the same load against Millrace, Redis and Valkey in turn, and prints the ratios. */
@NullMarked
package dev.millrace.bench.compare;

import org.jspecify.annotations.NullMarked;
