/**
 * Jazzer targets. Each lets only its reader's own refusal pass, so any other exception is a
 * finding.
 */
@NullMarked
package dev.millrace.compat.fuzz;

import org.jspecify.annotations.NullMarked;
