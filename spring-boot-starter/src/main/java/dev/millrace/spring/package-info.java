/** The annotations that make a Spring bean's methods work jobs. */
@NullMarked
package dev.millrace.spring;

import org.jspecify.annotations.NullMarked;
