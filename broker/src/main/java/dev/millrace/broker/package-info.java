/** The public API of an embedded broker. */
@NullMarked
package dev.millrace.broker;

import org.jspecify.annotations.NullMarked;
