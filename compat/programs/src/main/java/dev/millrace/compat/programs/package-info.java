/** Programs that the pytest checks start, read and kill. */
@NullMarked
package dev.millrace.compat.programs;

import org.jspecify.annotations.NullMarked;
