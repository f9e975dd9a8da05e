/** The handlers, one class for each family of commands. */
@NullMarked
package dev.millrace.broker.internal.command.family;

import org.jspecify.annotations.NullMarked;
