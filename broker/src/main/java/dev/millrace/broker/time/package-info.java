/** The clocks that a broker can run on. */
@NullMarked
package dev.millrace.broker.time;

import org.jspecify.annotations.NullMarked;
