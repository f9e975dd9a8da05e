/** How a command is declared, and what its handler is given when it runs. */
@NullMarked
package dev.millrace.broker.internal.command;

import org.jspecify.annotations.NullMarked;
