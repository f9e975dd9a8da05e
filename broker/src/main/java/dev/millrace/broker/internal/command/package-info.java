/** The engine and its dispatcher: how a command is declared, run and answered. */
@NullMarked
package dev.millrace.broker.internal.command;

import org.jspecify.annotations.NullMarked;
