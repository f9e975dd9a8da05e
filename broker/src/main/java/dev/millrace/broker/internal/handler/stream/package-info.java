/** The commands on streams and their consumer groups. */
@NullMarked
package dev.millrace.broker.internal.handler.stream;

import org.jspecify.annotations.NullMarked;
