/** The handlers, one class for each family of commands. */
@NullMarked
package dev.millrace.broker.command.family;

import org.jspecify.annotations.NullMarked;
