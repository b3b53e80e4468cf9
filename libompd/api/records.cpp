// The extension's call for the recorder.
#include "recorder/records.h"

#include "api/handles.h"

using namespace ompd;

ompd_rc_t ompdx_visit_records(ompd_address_space_context_t *context,
                              const ompdx_record_visitor_t *visitor, void *data) {
  if (const ompd_rc_t code = check({}, {context, visitor}); code != ompd_rc_ok) return code;
  if (visitor->thread == nullptr || visitor->checks == nullptr || visitor->issue == nullptr)
    return ompd_rc_bad_input;
  const Target plain(context);
  if (!plain.has_64_bit_pointers() || !recorder::find_root(plain)) return ompd_rc_unavailable;
  return recorder::visit(Target::with_processor(context), *visitor, data);
}
