package com.example.orders;

record Mail(String to, String subject) {}
