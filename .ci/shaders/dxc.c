// A Windows program that compiles many shaders with one load of dxcompiler.dll.
//
// It reads shaders from standard input until that ends, and writes a reply to each: the error
// message, or nothing if the shader compiles. Both are a 32-bit length followed by UTF-8.
//
// It declares the little that it needs of windows.h and dxcapi.h, so clang can build it without
// a Windows SDK or a C library.

#include <stddef.h>
#include <stdint.h>

typedef int32_t HRESULT;
typedef struct { uint32_t a; uint16_t b, c; uint8_t d[8]; } GUID;

enum { STD_INPUT_HANDLE = -10, STD_OUTPUT_HANDLE = -11, CP_UTF8 = 65001 };

void *GetStdHandle(int32_t which);
int ReadFile(void *file, void *bytes, uint32_t size, uint32_t *done, void *overlapped);
int WriteFile(void *file, const void *bytes, uint32_t size, uint32_t *done, void *overlapped);
_Noreturn void ExitProcess(uint32_t status);
HRESULT DxcCreateInstance(const GUID *class, const GUID *interface, void *object);

static const GUID CLSID_DxcCompiler = {
    0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID IID_IDxcCompiler3 = {
    0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID IID_IDxcResult = {
    0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

typedef struct { const void *bytes; size_t size; uint32_t encoding; } DxcBuffer;

// A COM object starts with a pointer to its methods, of which these are the first three.
#define IUNKNOWN void *QueryInterface, *AddRef; uint32_t (*Release)(void *self)

typedef struct {
  IUNKNOWN;
  const char *(*GetBufferPointer)(void *self);
  size_t (*GetBufferSize)(void *self);
} *IDxcBlob;

typedef struct {
  IUNKNOWN;
  HRESULT (*GetStatus)(void *self, HRESULT *status);
  void *GetResult;
  HRESULT (*GetErrorBuffer)(void *self, IDxcBlob **errors);
} *IDxcResult;

typedef struct {
  IUNKNOWN;
  HRESULT (*Compile)(void *self, const DxcBuffer *source, const wchar_t **arguments,
                     uint32_t count, void *includes, const GUID *interface, IDxcResult **result);
} *IDxcCompiler3;

// What wgpu-hal passes in dx12/shader_compilation.rs, for the oldest shader model that DXC has.
static const wchar_t *ARGUMENTS[] = {
    L"-E", L"main", L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges"};

static char source[1 << 24];

static void require(int condition) {
  if (!condition) ExitProcess(1);
}

// Returns false at the end of the input.
static int read_all(void *bytes, uint32_t size) {
  void *input = GetStdHandle(STD_INPUT_HANDLE);
  for (uint32_t at = 0, done; at < size; at += done) {
    if (!ReadFile(input, (char *)bytes + at, size - at, &done, NULL) || done == 0) return 0;
  }
  return 1;
}

static void write_all(const void *bytes, uint32_t size) {
  void *output = GetStdHandle(STD_OUTPUT_HANDLE);
  for (uint32_t at = 0, done; at < size; at += done) {
    require(WriteFile(output, (const char *)bytes + at, size - at, &done, NULL));
  }
}

static void compile(IDxcCompiler3 *compiler, uint32_t size) {
  DxcBuffer buffer = {source, size, CP_UTF8};
  uint32_t count = sizeof ARGUMENTS / sizeof *ARGUMENTS;
  IDxcResult *result;
  IDxcBlob *errors;
  HRESULT status;
  status =
      (*compiler)->Compile(compiler, &buffer, ARGUMENTS, count, NULL, &IID_IDxcResult, &result);
  require(status >= 0);
  require((*result)->GetStatus(result, &status) >= 0);
  require((*result)->GetErrorBuffer(result, &errors) >= 0);

  uint32_t length = errors ? (*errors)->GetBufferSize(errors) : 0;
  // An empty reply would pass for success.
  require(status >= 0 || length > 0);
  write_all(&length, sizeof length);
  if (errors) {
    write_all((*errors)->GetBufferPointer(errors), length);
    (*errors)->Release(errors);
  }
  (*result)->Release(result);
}

void start(void) {
  IDxcCompiler3 *compiler;
  require(DxcCreateInstance(&CLSID_DxcCompiler, &IID_IDxcCompiler3, &compiler) >= 0);
  for (uint32_t size; read_all(&size, sizeof size);) {
    require(size <= sizeof source && read_all(source, size));
    compile(compiler, size);
  }
  ExitProcess(0);
}
