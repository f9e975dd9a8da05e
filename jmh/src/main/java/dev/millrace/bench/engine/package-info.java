/** JMH benchmarks of the engine, through its in-process API. */
@NullMarked
package dev.millrace.bench.engine;

import org.jspecify.annotations.NullMarked;
