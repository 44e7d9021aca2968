const char* backend() { return BACKEND; }
