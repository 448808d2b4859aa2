/* A stand-in for NVIDIA's driver library. It lists the cards of /etc/stand-in/cards and never computes.
 * Status codes and attribute numbers are those of the CUDA Driver API. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, NO_DEVICE = 100, INVALID_DEVICE = 101, NOT_SUPPORTED = 801, MOST = 16 };

static struct card { char address[32], name[128]; int major, minor; size_t megabytes; } cards[MOST];
static int count;

static int valid(int device) { return device >= 0 && device < count; }

int cuInit(unsigned flags) {
    struct card all[MOST];
    int total = 0, status = OK;
    FILE *file = fopen("/etc/stand-in/cuinit-status", "r");
    if (file && fscanf(file, "%d", &status) == 1) return fclose(file), status;
    if (access("/dev/nvidiactl", R_OK | W_OK) || !(file = fopen("/etc/stand-in/cards", "r"))) return NO_DEVICE;
    while (total < MOST && fscanf(file, "%31s %d.%d %zu %127[^\n]", all[total].address, &all[total].major,
                                  &all[total].minor, &all[total].megabytes, all[total].name) == 5) total++;
    fclose(file);

    /* As in CUDA, the list ends at its first entry that is not a card. */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    for (count = 0; count < total; count++) {
        char *end = NULL;
        long index = visible ? strtol(visible, &end, 10) : count;
        if (visible && (end == visible || index < 0 || index >= total)) break;
        if (visible) visible = *end == ',' ? end + 1 : end;
        cards[count] = all[index];
    }
    return count ? OK : NO_DEVICE;
}

int cuDriverGetVersion(int *version) { return *version = 13000, OK; }
int cuDeviceGetCount(int *result) { return *result = count, OK; }
int cuDeviceGet(int *device, int ordinal) { return valid(ordinal) ? (*device = ordinal, OK) : INVALID_DEVICE; }

int cuDeviceGetName(char *name, int length, int device) {
    return valid(device) ? (snprintf(name, length, "%s", cards[device].name), OK) : INVALID_DEVICE;
}

int cuDeviceGetPCIBusId(char *address, int length, int device) {
    return valid(device) ? (snprintf(address, length, "%s", cards[device].address), OK) : INVALID_DEVICE;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    return valid(device) ? (*bytes = cards[device].megabytes << 20, OK) : INVALID_DEVICE;
}

int cuDeviceComputeCapability(int *major, int *minor, int device) {
    return valid(device) ? (*major = cards[device].major, *minor = cards[device].minor, OK) : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    if (!valid(device)) return INVALID_DEVICE;
    *value = attribute == 75 ? cards[device].major : attribute == 76 ? cards[device].minor : attribute == 16 ? 80 : 1;
    return OK;
}

int cuGetErrorName(int status, const char **text) {
    *text = status == NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : status == 802 ? "CUDA_ERROR_SYSTEM_NOT_READY"
          : status == NOT_SUPPORTED ? "CUDA_ERROR_NOT_SUPPORTED" : "CUDA_ERROR_UNKNOWN";
    return OK;
}

int cuGetErrorString(int status, const char **text) { return cuGetErrorName(status, text); }

#define UNSUPPORTED(name) int name(void) { return NOT_SUPPORTED; }
UNSUPPORTED(cuGetExportTable)
UNSUPPORTED(cuGetProcAddress)
UNSUPPORTED(cuGetProcAddress_v2)
UNSUPPORTED(cuCtxGetCurrent)
UNSUPPORTED(cuCtxSetCurrent)
UNSUPPORTED(cuDeviceGetUuid)
UNSUPPORTED(cuDevicePrimaryCtxGetState)
UNSUPPORTED(cuDevicePrimaryCtxRetain)

/* TensorFlow 1.13 links against the driver, and does not start unless these exist. */
UNSUPPORTED(cuCtxEnablePeerAccess) UNSUPPORTED(cuCtxGetDevice) UNSUPPORTED(cuCtxGetSharedMemConfig)
UNSUPPORTED(cuCtxSetSharedMemConfig) UNSUPPORTED(cuCtxSynchronize) UNSUPPORTED(cuDeviceCanAccessPeer)
UNSUPPORTED(cuDeviceGetProperties) UNSUPPORTED(cuDevicePrimaryCtxRelease) UNSUPPORTED(cuDevicePrimaryCtxSetFlags)
UNSUPPORTED(cuEventCreate) UNSUPPORTED(cuEventDestroy_v2) UNSUPPORTED(cuEventElapsedTime) UNSUPPORTED(cuEventQuery)
UNSUPPORTED(cuEventRecord) UNSUPPORTED(cuEventSynchronize) UNSUPPORTED(cuFuncGetAttribute)
UNSUPPORTED(cuFuncSetCacheConfig) UNSUPPORTED(cuLaunchKernel) UNSUPPORTED(cuMemAllocManaged) UNSUPPORTED(cuMemAlloc_v2)
UNSUPPORTED(cuMemFreeHost) UNSUPPORTED(cuMemFree_v2) UNSUPPORTED(cuMemGetAddressRange_v2) UNSUPPORTED(cuMemGetInfo_v2)
UNSUPPORTED(cuMemHostAlloc) UNSUPPORTED(cuMemHostRegister_v2) UNSUPPORTED(cuMemHostUnregister)
UNSUPPORTED(cuMemcpyDtoDAsync_v2) UNSUPPORTED(cuMemcpyDtoD_v2) UNSUPPORTED(cuMemcpyDtoHAsync_v2)
UNSUPPORTED(cuMemcpyDtoH_v2) UNSUPPORTED(cuMemcpyHtoDAsync_v2) UNSUPPORTED(cuMemcpyHtoD_v2)
UNSUPPORTED(cuMemsetD32Async) UNSUPPORTED(cuMemsetD32_v2) UNSUPPORTED(cuMemsetD8Async) UNSUPPORTED(cuMemsetD8_v2)
UNSUPPORTED(cuModuleGetFunction) UNSUPPORTED(cuModuleGetGlobal_v2) UNSUPPORTED(cuModuleLoadDataEx)
UNSUPPORTED(cuModuleLoadFatBinary) UNSUPPORTED(cuModuleUnload) UNSUPPORTED(cuOccupancyMaxActiveBlocksPerMultiprocessor)
UNSUPPORTED(cuOccupancyMaxPotentialBlockSize) UNSUPPORTED(cuPointerGetAttribute) UNSUPPORTED(cuStreamAddCallback)
UNSUPPORTED(cuStreamCreate) UNSUPPORTED(cuStreamDestroy_v2) UNSUPPORTED(cuStreamQuery) UNSUPPORTED(cuStreamSynchronize)
UNSUPPORTED(cuStreamWaitEvent)
