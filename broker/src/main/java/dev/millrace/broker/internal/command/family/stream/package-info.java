/** The stream commands. */
@NullMarked
package dev.millrace.broker.internal.command.family.stream;

import org.jspecify.annotations.NullMarked;
