/** The stream commands. */
@NullMarked
package dev.millrace.broker.command.family.stream;

import org.jspecify.annotations.NullMarked;
