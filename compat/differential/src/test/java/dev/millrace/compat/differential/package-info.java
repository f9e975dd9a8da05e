/** Runs generated command sequences on Millrace and on Redis, and compares what they do. */
@NullMarked
package dev.millrace.compat.differential;

import org.jspecify.annotations.NullMarked;
