/** The annotation that gives a Spring Boot test a broker of its own. */
@NullMarked
package dev.millrace.spring.test;

import org.jspecify.annotations.NullMarked;
