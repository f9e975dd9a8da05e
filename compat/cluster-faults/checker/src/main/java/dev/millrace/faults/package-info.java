/** Asks Lincheck whether recorded histories are linearizable. */
@NullMarked
package dev.millrace.faults;

import org.jspecify.annotations.NullMarked;
