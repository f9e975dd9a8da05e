/** Real work through Java's Redis clients and frameworks. Each class has keys of its own. */
@NullMarked
package dev.millrace.compat.frameworks;

import org.jspecify.annotations.NullMarked;
