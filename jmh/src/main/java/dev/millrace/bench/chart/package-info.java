/** Draws the chart in the performance page. */
@NullMarked
package dev.millrace.bench.chart;

import org.jspecify.annotations.NullMarked;
